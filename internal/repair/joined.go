package repair

import (
	"fmt"
	"slices"

	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/wiring"
)

// questionJoins notes a doubt for each kernel whose inputs the two graphs concatenate in other orders.
func (d *drafter) questionJoins(weights []*weight) {
	if d.SavedWiring == nil || d.WantedWiring == nil {
		return
	}
	// Both sides' keys get the number of the wanted layer. Zero stands for any other.
	numbers, saved, wanted := map[*layer.Layer]int{}, map[string]int{}, map[string]int{}
	for _, w := range weights {
		if numbers[w.Layer] == 0 {
			numbers[w.Layer] = len(numbers) + 1
		}
		saved[w.saved.entry.Key], wanted[w.wanted.entry.Key] = numbers[w.Layer], numbers[w.Layer]
	}
	for _, w := range weights {
		if w.statesOrder {
			continue
		}
		from, to := describePieces(d.SavedWiring.Joined(w.saved.entry.Key), saved), describePieces(d.WantedWiring.Joined(w.wanted.entry.Key), wanted)
		for view := range from {
			if isReordered(from[view], to[view]) {
				w.doubt(otherJoin, answer{"if its rows are to stay as they are, as where steps of a sequence are joined", onInterleave.way(none)})
				break
			}
		}
	}
}

// describePieces lists the pieces by their layers, and by each trait apart, since an edit may have changed another.
func describePieces(pieces []wiring.Piece, numbers map[string]int) (views [1 + len(wiring.Piece{}.Traits)][]string) {
	for _, piece := range pieces {
		var layers []int
		for _, key := range piece.Layers {
			layers = append(layers, numbers[key])
		}
		slices.Sort(layers)
		origin := fmt.Sprint(slices.Compact(layers))
		views[0] = append(views[0], origin)
		for i, trait := range piece.Traits {
			views[i+1] = append(views[i+1], fmt.Sprint(origin, trait))
		}
	}
	return views
}

func isReordered(a, b []string) bool {
	return !slices.Equal(a, b) && slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
