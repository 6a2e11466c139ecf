package cause

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/output/fold"
	"github.com/tfreconcile/tfreconcile/internal/verdict"
)

// This file words the causes in which part of the state was never saved.

func (f *finder) newVariables(c *Cause) {
	count := f.count(c, func(pair *match.Pair) bool { return len(pair.Sources) == 0 && pair.Role != layer.Slot })
	c.Summary = fmt.Sprintf("the model has %s that the checkpoint never had", fold.Count(count, "variable"))
	if slots := f.count(c, func(pair *match.Pair) bool { return len(pair.Sources) == 0 && pair.Role == layer.Slot }); slots > 0 {
		c.Summary += fmt.Sprintf(", and %s for them", fold.Count(slots, "slot"))
	}
	c.Evidence = f.unpaired(c)
	c.Advice = []string{
		"if they are not meant to be new, compare the options that the two models were built with",
		"to fine-tune, initialize them and restore the rest; until they are trained, the model's output means nothing",
	}
	if f.Match.Partial {
		c.Summary = fmt.Sprintf("%s either new or saved under another name; too little of the model is known to tell", subject(count, "is", "are"))
		c.Evidence = append(c.Evidence, f.namesakes(c)...)
		c.Advice = []string{"compare the whole model with the checkpoint before you initialize anything: a renamed layer would lose its training"}
	}
}

// namesakes lists the unused saved keys that end as the cause's first key does.
func (f *finder) namesakes(c *Cause) (lines []string) {
	var entries []*layer.Entry
	for j, owner := range f.Match.SavedOwner {
		if f.Match.SavedRoles[j] == layer.Weight && !owner.Used && f.Saved[j].SlotName() == f.Wanted[c.Entries[0]].SlotName() {
			entries = append(entries, &f.Saved[j])
		}
	}
	for _, line := range List(entries, 3) {
		lines = append(lines, "saved, and named alike: "+line)
	}
	return lines
}

func (f *finder) count(c *Cause, accept func(*match.Pair) bool) (count int) {
	for _, i := range c.Entries {
		if accept(&f.Match.Pairs[i]) {
			count++
		}
	}
	return count
}

func (f *finder) wrongCheckpoint(c *Cause) {
	c.Summary = fmt.Sprintf("the checkpoint seems to belong to another model: nothing in it fits %d of the %s",
		len(c.Entries), fold.Count(len(f.Wanted), "wanted variable"))
	c.Evidence = []string{"model       " + outline(f.Match.Wanted), "checkpoint  " + outline(f.Match.Saved)}
	c.Advice = []string{"check the path; a training folder that holds an older run is resumed in place of the checkpoint that you name, so use a fresh one"}
}

func (f *finder) trainingState(c *Cause) {
	absent := func(pair *match.Pair) bool { return len(pair.Sources) == 0 }
	count := f.count(c, absent)
	if count == 0 {
		c.Summary = "the optimizer's state is saved under other names or sizes than the model's optimizer uses"
		c.Evidence = f.examples(c, 2)
		c.Advice = []string{"use the optimizer that wrote the checkpoint, or convert the state; for inference, restore the model alone"}
	} else {
		c.Summary = fmt.Sprintf("the checkpoint lacks %s of training state", fold.Count(count, "variable"))
		c.Evidence = f.stateEvidence(c, absent)
		c.Advice = []string{
			"for inference it does not matter: restore without the optimizer",
			"to go on training, initialize this state",
		}
		if f.program == withSaver {
			c.Advice[1] += "; leaving it out of the Saver leaves it uninitialized"
		}
	}
	if count == 0 && f.count(c, func(pair *match.Pair) bool { return pair.Evidence == match.Wiring }) == len(c.Entries) {
		c.Summary = "the optimizers were created in another order or number, and TensorFlow numbers their state by that"
		c.Advice = []string{"create them as the saved program did, or convert the checkpoint; for inference it does not matter"}
	}
	if count == 0 && f.program == withKerasFiles {
		c.Summary = "the optimizer's state is saved, but Keras reads it by position, and the model's has other variables or another order"
		c.Advice = []string{"train the same weights with the same optimizer, or convert the file; for inference, load before compile()"}
	}
	if f.Verdict.Refusal == verdict.LegacySlots {
		c.Summary = "the checkpoint has a legacy Keras optimizer, which the optimizers of Keras 2.11 and later refuse"
		c.Advice = []string{"use the same optimizer from keras.optimizers.legacy, or convert the state; for inference, restore the model alone"}
	}
}

// stateEvidence counts slots by name, since their keys only repeat the weights'.
func (f *finder) stateEvidence(c *Cause, absent func(*match.Pair) bool) []string {
	wanted, saved := map[string]int{}, map[string]int{}
	for _, i := range c.Entries {
		if pair := &f.Match.Pairs[i]; absent(pair) && pair.Role == layer.Slot {
			wanted[f.Wanted[i].SlotName()]++
		}
	}
	for j, role := range f.Match.SavedRoles {
		if role == layer.Slot {
			saved[f.Saved[j].SlotName()]++
		}
	}
	var lines []string
	if len(wanted) > 0 {
		lines = append(lines, "slots wanted: "+tallyText(wanted)+"; saved: "+tallyText(saved))
	}
	return append(lines, f.keys(c, func(pair *match.Pair) bool { return absent(pair) && pair.Role != layer.Slot })...)
}

func tallyText(counts map[string]int) string {
	if len(counts) == 0 {
		return "none"
	}
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		texts = append(texts, fmt.Sprintf("%s (%d)", name, counts[name]))
	}
	return strings.Join(fold.Clip(texts, 4), ", ")
}

func (f *finder) movingAverage(c *Cause) {
	lost := func(pair *match.Pair) bool { return !pair.StandIn }
	switch first := &f.Match.Pairs[c.Entries[0]]; {
	case f.count(c, lost) > 0:
		c.Summary = fmt.Sprintf("the checkpoint lacks %s, as when only trainable variables are saved", fold.Count(f.count(c, lost), "moving statistic"))
		c.Evidence = f.keys(c, lost)
		c.Advice = []string{"find a checkpoint that has them, or estimate them again on training data; zeros and ones give wrong outputs"}
	case first.Role == layer.Average:
		c.Summary = fmt.Sprintf("the model asks for the moving averages of %s, and only the raw weights were saved", fold.Count(len(c.Entries), "variable"))
		c.Evidence = f.examples(c, 1)
		c.Advice = []string{"turn averaging off for this restore, or let the raw weights stand in; results may differ a little"}
	default:
		c.Summary = fmt.Sprintf("the checkpoint holds only the moving averages of %s, and the model asks for the plain names", fold.Count(len(c.Entries), "variable"))
		c.Evidence = f.examples(c, 1)
		c.Advice = []string{"let the averages stand in; they are usually the better weights"}
		if f.program == withSaver {
			c.Advice[0] = "restore with Saver(ema.variables_to_restore()), or " + c.Advice[0]
		}
	}
}

// outline says what a side looks like: its scopes, and its largest variable.
func outline(variables []*match.Variable) string {
	if len(variables) == 0 {
		return "no weights"
	}
	paths := make([]string, len(variables))
	for i, v := range variables {
		paths[i] = v.Path
	}
	largest := slices.MaxFunc(variables, func(a, b *match.Variable) int { return cmp.Compare(a.Shape.Elements(), b.Shape.Elements()) })
	return fmt.Sprintf("%s; the largest is %s %s", strings.Join(fold.Keys(paths, 2), ", "), largest.Path, largest.Shape)
}
