package repair

import (
	"slices"

	"github.com/tfreconcile/tfreconcile/internal/infer/cause"
	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/infer/names"
	"github.com/tfreconcile/tfreconcile/internal/output/advice"
)

// Suggestion is what Draft needs to meet every key. Where only the user can know
// a value, it is one of advice's placeholders.
type Suggestion struct {
	Permissions
	Ignore, OldVocabs, NewVocabs []string
	NeedsLook                    bool // Medium is right only if a person agrees with the guesses
	FillFrom                     string
}

// Suggest returns nil if no safe suggestion meets every key. It also reports whether the graphs
// may change the answer: if any key needs a flag, or a convolution's map may be flattened.
func Suggest(in Inputs, pairing *Pairing) (s *Suggestion, needsGraphs bool) {
	mayFlatten := mayFlattenAMap(pairing.Match.Wanted)
	if (!mayFlatten || pairing.SavedWiring == nil && pairing.WantedWiring == nil) && in.onlyRenames(pairing) {
		return &Suggestion{}, mayFlatten
	}
	s, needsFlags := suggestInFull(in, pairing)
	return s, needsFlags || mayFlatten
}

// mayFlattenAMap reports whether a model with convolutions has a matrix that takes a size which no layer gives.
func mayFlattenAMap(variables []*match.Variable) bool {
	if !slices.ContainsFunc(variables, func(v *match.Variable) bool { return len(v.Shape) > 2 }) {
		return false
	}
	gives := map[int64]bool{}
	for _, v := range variables {
		if len(v.Shape) >= 2 {
			gives[v.Shape[len(v.Shape)-1]] = true
		}
	}
	return slices.ContainsFunc(variables, func(v *match.Variable) bool { return len(v.Shape) == 2 && !gives[v.Shape[0]] })
}

// onlyRenames spares the usual repair the survey of its weights. Each entry is a plain copy, no saved weight is left
// over, and nothing is there that can hide a layout behind equal shapes: partitions, PyTorch's kernels or another LSTM.
func (in *Inputs) onlyRenames(p *Pairing) bool {
	if len(in.Vocabularies)+len(in.Unbuilt) > 0 || slices.ContainsFunc(p.Match.Saved, func(v *match.Variable) bool { return !v.Used }) {
		return false
	}
	for i := range p.Wanted {
		pair := &p.Match.Pairs[i]
		if !p.isCopy(pair, &p.Wanted[i]) || pair.Table != nil || len(in.Wants[i].Slices) > 1 ||
			in.Reader != nil && len(in.Reader.Slices(p.Saved[pair.Sources[0]].Key)) > 1 {
			return false
		}
	}
	return !slices.ContainsFunc(p.Match.Wanted, func(v *match.Variable) bool {
		return len(v.Sources) != 1 || v.Role != names.Bias && mayHideLayout(v.Sources[0].Path, v.Path)
	})
}

// mayHideLayout reports whether a rename leads to or from PyTorch's kernels, or into another class of LSTM.
func mayHideLayout(saved, wanted string) bool {
	savedScope, savedLeaf := names.CutLast(saved)
	wantedScope, wantedLeaf := names.CutLast(wanted)
	_, from := names.CutLast(savedScope)
	_, to := names.CutLast(wantedScope)
	return (savedLeaf == names.TorchKernel) != (wantedLeaf == names.TorchKernel) || from != to && names.IsLSTM(to)
}

func suggestInFull(in Inputs, pairing *Pairing) (s *Suggestion, needsFlags bool) {
	d, err := newDrafter(&in, pairing, Permissions{})
	if err == nil && len(d.vocabularyRefusals()) > 0 {
		in.Vocabularies = nil
		d, err = newDrafter(&in, pairing, Permissions{})
	}
	if err != nil {
		return nil, false
	}
	var steps []Step
	for i := range d.Wanted {
		if d.isPlainCopy(i) && len(d.Unbuilt) == 0 {
			continue
		}
		if step, ok := d.step(i); ok && len(d.Unbuilt) > 0 {
			steps = append(steps, step)
		}
	}
	_, lost := d.deferredSteps(steps)
	if s = d.suggestion(); s != nil {
		if s.Ignore = d.slotPatterns(lost); len(d.unplaced) > 0 {
			s.Layouts = append(s.Layouts, Layout{"*", advice.LayoutWay})
		}
	}
	return s, len(slices.Concat(d.blocked[:]...)) > 0
}

func (d *drafter) suggestion() *Suggestion {
	reinit := slices.Concat(d.blocked[otherSize], d.blocked[misfit], d.blocked[lostCount], d.blocked[halfState])
	if !d.isSafe(reinit) {
		return nil
	}
	s := &Suggestion{Permissions: Permissions{Medium: len(d.blocked[guessed]) > 0, Cast: len(d.blocked[otherDType]) > 0}}
	s.NeedsLook = slices.ContainsFunc(d.blocked[guessed], d.isMereOrder)
	if len(reinit) > 0 {
		s.Reinit = d.patternsFor(reinit)
	}
	if len(d.blocked[unknownStrategy]) > 0 {
		s.Strategy = advice.Strategy
	}
	if doubted := slices.Concat(d.blocked[doubtfulTokens : unknownScale+1]...); len(doubted) > 0 {
		for _, pattern := range d.patternsFor(doubted) {
			s.Layouts = append(s.Layouts, Layout{pattern, advice.LayoutWay})
		}
	}
	for _, v := range d.Vocabularies {
		s.OldVocabs, s.NewVocabs = append(s.OldVocabs, v.OldPath), append(s.NewVocabs, v.NewPath)
	}
	old, replacement := d.missingVocabularies()
	s.OldVocabs, s.NewVocabs = append(s.OldVocabs, old...), append(s.NewVocabs, replacement...)
	if len(d.blocked[noFreshValues])+len(d.blocked[noStartingValue]) > 0 || len(reinit) > 0 && !d.canInitialize(reinit) {
		s.FillFrom = advice.FreshCheckpoint
	} else {
		s.Init = len(d.blocked[neverSaved]) > 0
	}
	if len(s.Reinit)+len(s.Layouts) > maxPatterns {
		return nil
	}
	return s
}

// isSafe is false where flags could only give trained weights up.
func (d *drafter) isSafe(reinit []int) bool {
	return len(d.blocked[unrelated])+len(d.blocked[unsettled])+len(d.ofKind(reinit, cause.Width))+len(d.halfLayers()) == 0 &&
		!slices.ContainsFunc(d.blocked[misfit], func(i int) bool { return d.pairs[i].Role == layer.Weight }) &&
		!slices.ContainsFunc(d.blocked[noFreshValues], func(i int) bool { return d.Wanted[i].Shape.Elements() < 0 })
}

// isMereOrder reports whether nothing identifies an entry's guessed source, or its having none.
func (d *drafter) isMereOrder(i int) bool { return d.pairs[i].Evidence&^match.Order == 0 }

// isPlainCopy spares the usual entry the cost of a step.
func (d *drafter) isPlainCopy(i int) bool {
	w := d.weightAt(i)
	return d.isCopy(&d.pairs[i], &d.Wanted[i]) && !d.halfKept[d.pairs[i].Variable] && len(d.Vocabularies) == 0 &&
		(w == nil || len(w.changes)+len(w.doubts) == 0 && w.misfit == nil)
}

// isCopy reports whether an entry has one sure source of its own dtype and shape.
func (p *Pairing) isCopy(pair *match.Pair, want *layer.Entry) bool {
	if len(pair.Sources) != 1 || pair.Confidence != match.High || pair.Respelled || want.DType.Size() == 0 {
		return false
	}
	source := &p.Saved[pair.Sources[0]]
	return want.DType == source.DType && want.Shape.Equal(source.Shape)
}

// missingVocabularies asks for a pair of files for each change of size that has none.
func (d *drafter) missingVocabularies() (old, replacement []string) {
	sizes := d.tokenSizes(d.blocked[otherVocabulary])
	if len(sizes) == 1 {
		return []string{advice.OldVocabFile}, []string{advice.NewVocabFile}
	}
	for _, change := range sizes {
		old, replacement = append(old, advice.Sized(advice.OldVocabFile, change[0])), append(replacement, advice.Sized(advice.NewVocabFile, change[1]))
	}
	return old, replacement
}
