package repair

import (
	"slices"

	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
)

// questionJoins notes a doubt for each kernel whose inputs the two graphs concatenate in other orders.
func (d *drafter) questionJoins(weights []*weight) {
	if d.SavedWiring == nil || d.WantedWiring == nil {
		return
	}
	// Both sides' keys get the number of the wanted layer. Zero stands for any other part.
	numbers, saved, wanted := map[*layer.Layer]int{}, map[string]int{}, map[string]int{}
	for _, w := range weights {
		if numbers[w.Layer] == 0 {
			numbers[w.Layer] = len(numbers) + 1
		}
		saved[w.saved.entry.Key], wanted[w.wanted.entry.Key] = numbers[w.Layer], numbers[w.Layer]
	}
	numbered := func(keys []string, side map[string]int) (parts []int) {
		for _, key := range keys {
			parts = append(parts, side[key])
		}
		return parts
	}
	for _, w := range weights {
		from, to := numbered(d.SavedWiring.Joined(w.saved.entry.Key), saved), numbered(d.WantedWiring.Joined(w.wanted.entry.Key), wanted)
		if !slices.Equal(from, to) && slices.Equal(slices.Sorted(slices.Values(from)), slices.Sorted(slices.Values(to))) && !w.statesOrder {
			w.doubt(otherJoin, answer{"if its rows are to stay as they are, as where examples or steps are joined", onInterleave.way(none)})
		}
	}
}
