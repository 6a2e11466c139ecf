package graphdef

import (
	"context"
	"slices"
	"strings"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/internal/format/initial"
)

// MomentumRates returns, by the key of each weight that MomentumOptimizer updates, its
// learning rate. A rate that is fed or follows a schedule is left out.
func (m *Model) MomentumRates(ctx context.Context) (_ map[string]float64, err error) {
	if m, err = m.whole(ctx); err != nil {
		return nil, err
	}
	const variableInput, rateInput = 0, 2
	rates := map[string]float64{}
	for n := range m.graph.nodes {
		if !strings.HasSuffix(n.op(), "ApplyMomentum") {
			continue
		}
		held, isWeight := m.graph.receivers()[int(n.input(variableInput).stripped().id)]
		// A variable, such as the global step, has its first value here, and not its present one.
		varies := false
		e := &evaluator{graph: m.graph, source: m.source, given: func(checkpoint.Tensor, checkpoint.Slice) initial.Values {
			varies = true
			return nil
		}}
		if rate, _, err := e.scalar(n, n.input(rateInput)); isWeight && err == nil && !varies {
			rates[held.Key] = float64(rate)
		}
	}
	return rates, nil
}

// Updates returns, for each call of an optimizer's apply_gradients, the keys that it reads: the weights,
// their slots and the optimizer's counters. TensorFlow 1 puts such ops under OPTIMIZER/update_WEIGHT.
func (m *Model) Updates(ctx context.Context) (all [][]string, err error) {
	if m, err = m.whole(ctx); err != nil {
		return nil, err
	}
	places, receivers := map[string]int{}, m.graph.receivers()
	for n := range m.graph.nodes {
		scope, _, isUpdate := strings.Cut(n.name(), "/update_")
		if !isUpdate {
			continue
		}
		if _, known := places[scope]; !known {
			places[scope], all = len(all), append(all, nil)
		}
		for i := range n.dataEdges() {
			if held, ok := receivers[int(n.input(i).stripped().id)]; ok {
				all[places[scope]] = append(all[places[scope]], held.Key)
			}
		}
	}
	for i := range all {
		slices.Sort(all[i])
		all[i] = slices.Compact(all[i])
	}
	return all, nil
}
