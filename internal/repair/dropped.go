package repair

import (
	"maps"
	"slices"

	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/output/advice"
	"github.com/tfreconcile/tfreconcile/internal/output/fold"
	"github.com/tfreconcile/tfreconcile/internal/text/glob"
)

// halfLayers returns the saved weights that have no place in a layer whose other
// weights are restored, such as a bias, a peephole or a projection. Without them it computes something else.
func (d *drafter) halfLayers() (left []int) {
	restored, cells := map[*layer.Layer]bool{}, map[string]bool{}
	for _, w := range d.weights {
		if d.reinit == nil || !d.reinit[w.entry] {
			restored[w.saved.Layer], cells[w.saved.Cell()] = true, true
		}
	}
	delete(cells, "")
	for j, owner := range d.Match.SavedOwner {
		if d.Match.SavedRoles[j] != layer.Weight || owner == nil || owner.Used || owner.Role.IsStatistic() {
			continue
		}
		if restored[owner.Layer] || cells[owner.Cell()] {
			left = append(left, j)
		}
	}
	return left
}

// dropsWhatItLacks reports whether the kernels that have no place hold exactly as many
// values, in other shapes, as those that have no source. They may be the same ones, cut otherwise.
func (d *drafter) dropsWhatItLacks() bool {
	var balance int64
	shapes := map[string]int{}
	for sign, variables := range map[int][]*match.Variable{1: d.Match.Wanted, -1: d.Match.Saved} {
		for _, v := range variables {
			if !v.Used && len(v.Shape) >= 2 {
				balance += int64(sign) * v.Shape.Elements()
				shapes[v.Shape.String()] += sign
			}
		}
	}
	return balance == 0 && slices.ContainsFunc(slices.Collect(maps.Values(shapes)), func(count int) bool { return count != 0 })
}

func (d *drafter) leftBehind() []Refusal {
	left := d.halfLayers()
	if len(left) == 0 {
		return nil
	}
	refusal := Refusal{
		Kind:    AboutDropped,
		Summary: "the model has no place for " + fold.Count(len(left), "weight") + " of the layers that it restores, so those would compute something else",
		Advice:  []string{"to keep them, build these layers as the saved ones were: with their bias, scale, peepholes or projection"},
	}
	var labels []string
	var options []advice.Option
	for k, j := range left {
		labels = append(labels, d.Saved[j].Label())
		options = append(options, advice.Ignore.With(glob.Literal(labels[k])))
	}
	if len(options) > maxPatterns {
		options = []advice.Option{advice.Ignore.With(advice.Glob)}
	}
	refusal.Evidence = fold.Keys(labels, maxEvidence)
	refusal.offer("to drop them all the same:", options...)
	return []Refusal{refusal}
}
