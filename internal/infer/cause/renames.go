package cause

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfreconcile/tfreconcile/internal/format/objects"
	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/output/advice"
	"github.com/tfreconcile/tfreconcile/internal/output/fold"
	"github.com/tfreconcile/tfreconcile/internal/verdict"
)

// This file words the causes that a rename repairs.

func (f *finder) scope(c *Cause) {
	defer f.hedge(c)
	c.Rules = f.ownRules(c)
	if f.program == withKerasFiles && len(c.Rules) == 0 {
		f.otherGroups(c)
		return
	}
	c.Evidence = append(f.ruleEvidence(c), f.wrongLayers(c)...)
	noun := "scope"
	switch f.program {
	case withSaver:
		c.Advice = []string{fmt.Sprintf("build the model under the checkpoint's scopes, or restore through a var_list (%s prints it)", advice.Emit.With("var_list"))}
	case withObjects:
		noun, c.Advice = "attribute", []string{"restore through the attribute names that were saved; expect_partial() would only hide the warning"}
	case withKerasFiles:
		noun, c.Advice = "name", []string{"name and nest the layers as they were saved, or convert the file"}
	}
	if len(c.Rules) != 1 {
		c.Summary = fmt.Sprintf("%s saved under other %ss", subject(len(c.Entries), "is", "are"), noun)
		return
	}
	from, to := f.scopeName(c.Rules[0].From), f.scopeName(c.Rules[0].To)
	if f.program == withSaver && f.onlyKeysDiffer(c) {
		c.Advice = []string{"the variables' own names match the checkpoint, and the Saver's var_list asks for others: drop or correct the var_list"}
	}
	switch {
	case c.Rules[0].only != nil:
		from, to = c.Rules[0].Narrowed()
		c.Summary = fmt.Sprintf("the model has `%s` where the checkpoint has `%s`", to, from)
		return
	case c.Rules[0].In != "" && (from == "" || to == ""):
		c.Summary = fmt.Sprintf("only one side has the %s `%s` in `%s`", noun, from+to, c.Rules[0].In)
	case from == "":
		c.Summary = fmt.Sprintf("the model adds the outer %s `%s`, which the checkpoint does not have", noun, to)
	case to == "":
		c.Summary = fmt.Sprintf("the checkpoint has the outer %s `%s`, which the model does not have", noun, from)
	default:
		c.Summary = fmt.Sprintf("the model has `%s` where the checkpoint has `%s`", to, from)
	}
	switch {
	case noun != "attribute" || strings.Contains(from+to, "."):
	case from == "":
		c.Advice = []string{fmt.Sprintf("the checkpoint's root is `%s` itself, as save_weights writes it: restore with its load_weights, or with tf.train.Checkpoint(root=...)", to)}
	case to == "":
		c.Advice = []string{fmt.Sprintf("restore the way it was saved: tf.train.Checkpoint(%s=model).restore(...)", from)}
	}
}

// onlyKeysDiffer reports whether each variable is saved under its own name.
func (f *finder) onlyKeysDiffer(c *Cause) bool {
	return !slices.ContainsFunc(c.Entries, func(i int) bool {
		return f.VariableName(i) != f.Saved[f.Match.Pairs[i].Sources[0]].Key
	})
}

// hedge marks a cause that rests on no certain source.
func (f *finder) hedge(c *Cause) {
	if !slices.ContainsFunc(c.Entries, func(i int) bool {
		pair := &f.Match.Pairs[i]
		return pair.Misread || pair.Confidence == match.High || pair.Variable != nil && pair.Variable.Confidence == match.High
	}) {
		c.Summary = "it seems that " + c.Summary
	}
}

func (f *finder) scopeName(pattern string) string {
	name := strings.TrimSuffix(strings.TrimSuffix(pattern, "*"), "/")
	if f.program == withObjects {
		return strings.ReplaceAll(name, "/", ".")
	}
	return name
}

func (f *finder) ruleEvidence(c *Cause) []string {
	if len(c.Rules) == 0 {
		return f.examples(c, 2)
	}
	return ruleLines(c.Rules)
}

func subject(count int, one, many string) string {
	return fold.Count(count, "variable") + " " + fold.Verb(count, one, many)
}

func (f *finder) numbering(c *Cause) {
	defer f.hedge(c)
	c.Rules = f.ownRules(c)
	if f.program == withKerasFiles && (f.Verdict.Positional || len(c.Rules) == 0) {
		f.otherPlaces(c)
		return
	}
	c.Evidence = append(f.ruleEvidence(c), f.wrongLayers(c)...)
	switch {
	case len(c.Rules) == 0:
		c.Summary = subject(len(c.Entries), "is", "are") + " saved at another position"
	case f.Match.Rebuilt:
		c.Summary = fmt.Sprintf("the model was built more than once in one graph, and wants its later copy `%s` too", c.Rules[0].To)
		c.Advice = []string{"build the model once: call tf.reset_default_graph() or keras.backend.clear_session() first, or restart the notebook"}
		return
	default:
		c.Summary = fmt.Sprintf("what was saved as `%s` is numbered `%s` in the model", c.Rules[0].From, c.Rules[0].To)
		if in := c.Rules[0].In; in != "" && strings.Trim(c.Rules[0].To, "0123456789{},.") == "" { // a bare index says nothing
			c.Summary = fmt.Sprintf("in `%s`, %s", f.scopeName(in), c.Summary)
		}
	}
	c.Advice = []string{"numbers follow the order of creation: build the same layers in the same order in a fresh graph, or name them"}
	switch {
	case !slices.ContainsFunc(c.Entries, func(i int) bool { return !f.Wanted[i].Object.IsCopy() }):
		c.Advice = []string{"Keras's export() lists a second copy of each weight, in an order that changes from run to run: convert the checkpoint, or load the export itself"}
	case f.program == withObjects:
		c.Advice = []string{"layers are restored by position: build the same layers in the same order, or convert the checkpoint"}
	}
}

// contrast says how the wiring shows that the loader reads another layer.
func (f *finder) contrast(k *match.Contrast) string {
	name := func(l *layer.Layer) string { return f.scopeName(l.Scope.Label()) }
	switch v := f.Match.Wanted[k.Wanted.Main().Index]; {
	case k.WantedDoes != "":
		return fmt.Sprintf("saved `%s` %s; the model's `%s` %s", name(k.Saved), k.SavedDoes, name(k.Wanted), k.WantedDoes)
	case v.Used && v.Confidence == match.High:
		return fmt.Sprintf("in the graphs, the model's `%s` has the place of saved `%s`, not of `%s`", name(k.Wanted), name(v.Sources[0].Layer), name(k.Saved))
	}
	return fmt.Sprintf("in the graphs, saved `%s` and the model's `%s` are joined to different layers", name(k.Saved), name(k.Wanted))
}

// wrongLayers points out keys that exist and hold another layer's values.
func (f *finder) wrongLayers(c *Cause) []string {
	var entries []*layer.Entry
	certain := true
	for _, i := range c.Entries {
		if outcome, pair := f.Verdict.Outcomes[i], &f.Match.Pairs[i]; outcome.Status == verdict.OK && !readsSource(outcome, pair) {
			entries, certain = append(entries, &f.Wanted[i]), certain && Misled(outcome, pair)
		}
	}
	if len(entries) == 0 {
		return nil
	}
	verb := "would load"
	if !certain {
		verb = "may load"
	}
	return []string{fmt.Sprintf("%s %s another layer's values without an error: %s",
		fold.Count(len(entries), "key"), verb, strings.Join(List(entries, 2), ", "))}
}

func (f *finder) naming(c *Cause) {
	defer f.hedge(c)
	c.Rules = f.ownRules(c)
	c.Evidence = f.ruleEvidence(c)
	c.Advice = []string{"use the library version that wrote the checkpoint, or rename just these keys: the values are the same"}
	want := &f.Wanted[c.Entries[0]]
	source := &f.Saved[f.Match.Pairs[c.Entries[0]].Sources[0]]
	switch {
	case f.changesKeras:
		c.Summary = "one side is Keras 2 and the other Keras 3, which reach layers by other attributes"
		c.Rules, c.Evidence = nil, f.examples(c, 2)
		c.Advice = []string{"load it with the Keras that wrote it (the tf_keras package is Keras 2), or convert the checkpoint"}
	case len(c.Rules) > 0:
		// A word that was respelled says more than a wrapper that came or went.
		slices.SortStableFunc(c.Rules, func(a, b Rule) int { return strings.Count(a.From, "*") - strings.Count(b.From, "*") })
		c.Evidence = ruleLines(c.Rules)
		from, to := c.Rules[0].From, c.Rules[0].To
		if len(c.Rules) > 1 {
			from, to = from+"` and `"+c.Rules[1].From, to+"` and `"+c.Rules[1].To
		}
		c.Summary = fmt.Sprintf("the checkpoint says `%s` where the model says `%s`", from, to)
	case strings.HasSuffix(want.Key, ":0") != strings.HasSuffix(source.Key, ":0"):
		c.Summary = "the keys end in `:0` on one side only"
		c.Advice = []string{"key a Saver's var_list by v.op.name on both sides; v.name adds the `:0`"}
	default:
		c.Summary = subject(len(c.Entries), "is", "are") + " saved under another spelling"
	}
}

func (f *finder) style(c *Cause) {
	if f.Verdict.Refusal == verdict.OtherFormat {
		f.otherFormat(c)
		return
	}
	c.Summary = "the checkpoint is name-based and the model object-based, and the variables' names differ too"
	c.Advice = []string{"TensorFlow falls back on variable names here: give the variables the checkpoint's names, or convert the checkpoint"}
	if layer.IsObjectBased(f.Saved) {
		c.Summary = "the checkpoint is object-based and the model name-based, and the variables' names differ too"
	}
	if layer.IsObjectBased(f.Saved) && layer.IsObjectBased(f.Wanted) {
		c.Summary = "Keras's export() stores the weights in numbered lists, and a checkpoint by the model's attributes, so neither restores into the other"
		c.Advice = []string{"an export is for serving: keep the model's own weights with save_weights, or convert the checkpoint"}
	}
	if f.Verdict.Refusal == verdict.NoObjectGraph {
		c.Summary = fmt.Sprintf("the checkpoint is name-based, and the model's restore op needs `%s`", objects.GraphKey)
		c.Advice = []string{"restore it with tf.train.Checkpoint in the program that built the model, or convert the checkpoint"}
	}
	c.Rules = f.rules(c, func(*change, *match.Variable) bool { return true })
	c.Evidence = slices.Concat(ruleLines(c.Rules), f.examples(c, 1))
}
