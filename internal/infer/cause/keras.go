package cause

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/infer/names"
	"github.com/tfreconcile/tfreconcile/internal/output/fold"
	"github.com/tfreconcile/tfreconcile/internal/verdict"
)

// This file holds what is particular to Keras's own files. load_weights goes by
// a layer's place and by counts, so a layer's name is seldom the cause.

// isLost reports whether a lost shard is why the loader has nothing for an entry.
func (f *finder) isLost(i int) bool {
	sources := f.Match.Pairs[i].Sources
	return f.Verdict.LosesShard && f.Verdict.Outcomes[i].Read < 0 && (len(sources) == 0 || f.Saved[sources[0]].Key == f.Wanted[i].Key)
}

// blamePlace says why load_weights does not read an entry's source. It returns
// "" where the loader goes by a name that has changed.
func (f *finder) blamePlace(i int) Kind {
	pair, outcome := &f.Match.Pairs[i], f.Verdict.Outcomes[i]
	v := pair.Variable
	switch {
	case f.program != withKerasFiles:
		return ""
	case v == nil || pair.Role != layer.Weight:
		return f.blameState(i)
	case !v.Used, !f.Verdict.Positional && v.Path != v.Sources[0].Path:
		return ""
	case f.Match.Partial:
		return Numbering
	case isNestedOtherwise(&f.Wanted[i], &f.Saved[pair.Sources[0]]):
		return Scope
	case outcome.Read >= 0:
		return Numbering
	}
	return f.whyMiscounted(i)
}

// blameState follows the weights where they moved, came or went, since an optimizer's variables lie in their order.
func (f *finder) blameState(i int) Kind {
	v, isRead := f.Match.Pairs[i].Variable, f.Verdict.Outcomes[i].Read >= 0
	switch {
	case isRead && v != nil && !readsSource(f.Verdict.Outcomes[v.Value()], &f.Match.Pairs[v.Value()]):
		return f.blamePlace(v.Value())
	case !isRead && len(f.branches.unpaired) > 0:
		return f.otherLayers()
	}
	return TrainingState
}

// isNestedOtherwise reports whether other attributes or models lead to a weight than to its source.
func isNestedOtherwise(want, source *layer.Entry) bool {
	if isByPath(want) && isByPath(source) {
		return withoutCounters(want.Key) != withoutCounters(source.Key)
	}
	return strings.Count(want.Label(), "/") != strings.Count(source.Label(), "/")
}

func isByPath(e *layer.Entry) bool { return strings.Contains("/"+e.Key, "/vars/") }

func withoutCounters(key string) string {
	group, _ := names.CutLast(key)
	steps := strings.Split(group, "/")
	for i, step := range steps {
		steps[i], _ = names.CutSuffix(strings.TrimPrefix(step, "_"))
	}
	return strings.Join(steps, "/")
}

// whyMiscounted blames what came or went, where Keras hands a weight nothing because a count differs.
func (f *finder) whyMiscounted(i int) Kind {
	v, source := f.Match.Pairs[i].Variable, &f.Saved[f.Match.Pairs[i].Sources[0]]
	surplus := len(v.Sources[0].Layer.Variables) - len(v.Layer.Variables)
	switch {
	case surplus < 0:
		return NewVariables
	case surplus > 0:
		return Layout
	case f.Verdict.Refusal != verdict.OtherCount && isByPath(source):
		return Numbering
	}
	return f.otherLayers()
}

// otherLayers is the cause of there being more or fewer layers.
func (f *finder) otherLayers() Kind {
	switch {
	case len(f.stacks.all) > 0:
		return Depth
	case f.hasNewLayers():
		return NewVariables
	}
	return Numbering
}

// otherPlaces words the numbering of layers that load_weights finds by their place.
func (f *finder) otherPlaces(c *Cause) {
	c.Summary = subject(len(c.Entries), "is", "are") + " saved at another place, and Keras goes by the place and not by the name"
	c.Advice = []string{"build the same layers in the same order, or convert the file"}
	for _, i := range c.Entries {
		read, v := f.Verdict.Outcomes[i].Read, f.Match.Pairs[i].Variable
		if v == nil || !v.Used || v.Entry != i || v.Variable != v.Layer.Main() {
			continue
		}
		line := fmt.Sprintf("`%s` gets nothing", v.Layer.Scope.Label())
		if f.Match.Partial {
			line = fmt.Sprintf("`%s` is saved, in the model's shape", v.Path)
		} else if read >= 0 {
			got := f.Saved[read].Label()
			if owner := f.Match.SavedOwner[read]; owner != nil && owner.Role == v.Role {
				got = owner.Layer.Scope.Label()
			}
			verb := "gets"
			if f.Verdict.Outcomes[i].Status != verdict.OK {
				verb = "does not fit"
			}
			line = fmt.Sprintf("`%s` %s the saved `%s`", v.Layer.Scope.Label(), verb, got)
		}
		if source := v.Sources[0].Layer.Scope; source.Path != v.Layer.Scope.Path {
			line += fmt.Sprintf("; its own values are in `%s`", source.Label())
		}
		c.Evidence = append(c.Evidence, line)
	}
	c.Evidence = fold.Clip(c.Evidence, 3)
	if slices.ContainsFunc(c.Entries, f.readsOtherRole) {
		c.Advice = append(c.Advice, "a legacy file lists a nested model's trainable weights first: freeze the same layers before load_weights, and unfreeze them after it")
	}
}

// readsOtherRole reports whether a weight in a nested model gets one of another kind, as a gamma a moving mean.
func (f *finder) readsOtherRole(i int) bool {
	read, v := f.Verdict.Outcomes[i].Read, f.Match.Pairs[i].Variable
	if read < 0 || v == nil || f.Match.SavedOwner[read] == nil || isByPath(&f.Saved[read]) {
		return false
	}
	return f.Match.SavedOwner[read].Role != v.Role && strings.Count(v.Path, "/") > 1
}

// resetsOtherwise spots the bias of a GRU that has one row on one side and two on the other.
func resetsOtherwise(v *match.Variable) bool {
	own, saved := v.Shape.Elements(), v.Sources[0].Shape.Elements()
	return v.Role == names.Bias && v.Layer.Kind == layer.Recurrent && len(v.Shape)+len(v.Sources[0].Shape) == 3 && (own == 2*saved || saved == 2*own)
}

// otherSettings words a layout that a layer's settings changed, and that no repair can make up for.
func (f *finder) otherSettings(c *Cause) (found bool) {
	for _, i := range c.Entries {
		switch v := f.Match.Pairs[i].Variable; {
		case v == nil || !v.Used:
		case resetsOtherwise(v):
			c.Summary = "a GRU applies its reset gate after its recurrent kernel on one side, and before it on the other"
			c.Evidence = []string{fmt.Sprintf("%s  %s saved, %s wanted", v.Path, v.Sources[0].Shape, v.Shape)}
			c.Advice = []string{fmt.Sprintf("build it with reset_after=%s; the two compute other things, so no repair can convert it",
				map[bool]string{true: "True", false: "False"}[len(v.Shape) == 1])}
			return true
		case f.program == withKerasFiles && v.Form == match.Same && len(v.Layer.Variables) < len(v.Sources[0].Layer.Variables):
			c.Summary = "a layer has fewer weights than were saved for it, so Keras gives it none"
			c.Evidence = []string{fmt.Sprintf("%s  %d weights saved, %d wanted", v.Layer.Scope.Label(), len(v.Sources[0].Layer.Variables), len(v.Layer.Variables))}
			c.Advice = []string{"build it with the saved settings, such as use_bias, center and scale; without the other weights it computes something else"}
			return true
		}
	}
	return false
}

// otherGroups words layers that kept their names, and whose groups have other classes or attributes in them.
func (f *finder) otherGroups(c *Cause) {
	group := func(e *layer.Entry) string {
		group, _, _ := strings.Cut(e.Key, "/vars/")
		return group
	}
	c.Summary = subject(len(c.Entries), "is", "are") + " saved in layers of another class, or under other attributes"
	c.Advice = []string{"build the layers as they were saved, or convert the file"}
	for _, i := range c.Entries {
		if pair := &f.Match.Pairs[i]; pair.Variable != nil && pair.Variable.Layer.Main().Entry == i {
			c.Evidence = append(c.Evidence, fmt.Sprintf("`%s` is saved in %s, and looked for in %s",
				pair.Variable.Layer.Scope.Label(), group(&f.Saved[pair.Sources[0]]), group(&f.Wanted[i])))
		}
	}
	c.Evidence = fold.Clip(c.Evidence, 3)
}

// otherFormat words a file that the loader does not read at all.
func (f *finder) otherFormat(c *Cause) {
	c.Summary = f.Verdict.Why
	c.Evidence = ruleLines(f.rules(c, func(*change, *match.Variable) bool { return true }))
	c.Advice = []string{"convert the file; no value is lost"}
}
