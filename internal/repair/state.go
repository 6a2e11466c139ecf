package repair

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/internal/format/graphdef"
	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/infer/names"
	"github.com/tfreconcile/tfreconcile/internal/output/advice"
	"github.com/tfreconcile/tfreconcile/internal/repair/array"
)

// This file knows what optimizers keep: what their slots start at, and where two
// libraries keep one thing in different units.

// chooseFill says what a grown entry's new part holds. A slot starts as a new variable's would.
func (d *drafter) chooseFill(i int, step *Step) {
	role := d.pairs[i].Role
	if _, ok := d.Filler.find(step.Key); ok {
		step.Fill = FromCheckpoint
		return
	}
	if role != layer.Weight && d.readsVariables(i) {
		step.Fill = FromRestored
		return
	}
	if role != layer.Slot && role != layer.Counter {
		return
	}
	if _, err := d.initializer(d.Wanted[i].Tensor, nil); err == nil {
		step.Fill = FromInitializer
		return
	}
	start, known := d.startingValue(i)
	if step.Fill = Zeros; start != 0 {
		step.Fill, step.FillValue = Constant, start
	}
	if r, err := d.Resolve(*step); err == nil && r.Fill != "" && !known {
		d.block(i, noStartingValue)
	}
}

// startingValue returns what a slot starts at, by the saved graph or else by its optimizer's definition.
func (d *drafter) startingValue(i int) (start float64, known bool) {
	pair := &d.pairs[i]
	if pair.Role == layer.Counter {
		return 0, false
	}
	if start, ok := constantStart(d.SavedGraph(), d.Saved[pair.Sources[0]].Key); ok && !pair.Respelled {
		return start, true
	}
	return names.StartOf(d.Wanted[i].SlotName())
}

// constantStart returns the one value that a graph's initializer fills a key with.
func constantStart(graph *graphdef.Model, key string) (float64, bool) {
	if graph == nil {
		return 0, false
	}
	initializer, err := graph.Initializer(key, 0)
	if err != nil {
		return 0, false
	}
	return initializer.Constant()
}

// halfKeptState returns the weights that keep some slots and lack others, while saved ones are left
// over. Either the optimizer is another one, or a slot's meaning is not known.
func (d *drafter) halfKeptState() map[*match.Variable]bool {
	isSource, lacks := map[int]bool{}, map[*match.Variable]bool{}
	for i := range d.pairs {
		if pair := &d.pairs[i]; pair.Role == layer.Slot && (d.reinit == nil || !d.reinit[i]) {
			lacks[pair.Variable] = lacks[pair.Variable] || len(pair.Sources) == 0
			for _, j := range pair.Sources {
				isSource[j] = true
			}
		}
	}
	hasSpare, half := map[*match.Variable]bool{}, map[*match.Variable]bool{}
	for j, role := range d.Match.SavedRoles {
		if role == layer.Slot && !isSource[j] {
			hasSpare[d.Match.SavedOwner[j]] = true
		}
	}
	for i := range d.pairs {
		if pair := &d.pairs[i]; pair.Role == layer.Slot && lacks[pair.Variable] && len(pair.Sources) > 0 && isSource[pair.Sources[0]] {
			half[pair.Variable] = hasSpare[d.Match.SavedOwner[pair.Sources[0]]]
		}
	}
	return half
}

// convertSlot makes up for the two kinds of momentum. TensorFlow 1's sums gradients. Keras's
// sums steps, which are those times minus the learning rate.
func (d *drafter) convertSlot(i int, w *weight, step *Step) {
	from, to := d.Saved[d.pairs[i].Sources[0]].SlotName(), d.Wanted[i].SlotName()
	toSteps := names.SumsGradients(from) && names.SumsSteps(to)
	if toGradients := names.SumsSteps(from) && names.SumsGradients(to); !toSteps && !toGradients {
		return
	}
	scale, way := 0.0, advice.MinusRate
	if toSteps {
		scale = -d.savedRates()[w.saved.entry.Key]
	} else if way = advice.MinusInverseRate; d.wantedRates()[w.wanted.entry.Key] != 0 {
		scale = -1 / d.wantedRates()[w.wanted.entry.Key]
	}
	if s := w.stated.on(onScale, nil); s != nil {
		scale = s.amount
	} else if scale == 0 {
		d.raise(i, doubt{unknownScale, []answer{{"to convert it", onScale.way(way)}}})
	}
	step.Changes = append(step.Changes, Change{Op: OpScale, Values: []float64{scale}})
}

func (p *Pairing) momentumRates(graph *graphdef.Model) map[string]float64 {
	if graph == nil || p.MomentumRates == nil {
		return nil
	}
	return p.MomentumRates(graph)
}

// counters is what is known of the number of steps taken, by which Adam corrects its slots.
// Keras counts the steps; TensorFlow 1 keeps the powers of the two decay rates.
type counters struct {
	saved      map[string][]int // by kind, the saved counters that no entry takes; global steps even if one does
	keepsAdam  bool             // some of Adam's slots have a source
	stepAgrees bool             // the global step counts Adam's steps
}

func (d *drafter) surveyCounters() {
	c := &d.counters
	c.saved = map[string][]int{}
	isSource := map[int]bool{}
	for i := range d.pairs {
		switch pair := &d.pairs[i]; {
		case len(pair.Sources) == 0:
		case pair.Role == layer.Counter:
			isSource[pair.Sources[0]] = true
		case pair.Role == layer.Slot && !c.keepsAdam:
			c.keepsAdam = names.NeedsStepCount(d.Wanted[i].SlotName())
		}
	}
	for j, role := range d.Match.SavedRoles {
		if role == layer.Counter {
			if kind := counterKind(&d.Saved[j]); !isSource[j] || kind == names.GlobalStep {
				c.saved[kind] = append(c.saved[kind], j)
			}
		}
	}
}

func counterKind(e *layer.Entry) string {
	if e.Object != nil && e.Object.Wrapper {
		return ""
	}
	return names.Counter(e.Label())
}

// isAwaited reports whether an entry is Adam's count of steps, and was saved in the other library's form.
func (c *counters) isAwaited(d *drafter, i int) bool {
	if pair := &d.pairs[i]; !c.keepsAdam || pair.Role != layer.Counter || len(pair.Sources) > 0 {
		return false
	}
	switch counterKind(&d.Wanted[i]) {
	case names.Iterations:
		return len(c.saved[names.Beta2Power]) > 0
	case names.Beta1Power, names.Beta2Power:
		return len(c.saved[names.Iterations]) > 0
	}
	return false
}

// verify finds out whether the global step counts Adam's steps. If so it is the better source,
// since the power becomes too small for float32 after some 87,000 steps.
func (c *counters) verify(ctx context.Context, d *drafter) {
	if len(c.saved[names.Beta2Power]) != 1 || len(c.saved[names.GlobalStep]) != 1 || !c.keepsAdam || d.Reader == nil {
		return
	}
	power, hasPower := d.scalar(ctx, c.saved[names.Beta2Power][0])
	steps, hasSteps := d.scalar(ctx, c.saved[names.GlobalStep][0])
	rate, _ := d.savedRate()
	counted := stepsOf(power, rate)
	c.stepAgrees = hasPower && hasSteps && (math.Abs(counted-steps) <= steps/1000 || power <= leastPower && steps > counted)
}

// savedRate returns the saved Adam's second decay rate, or else the default.
func (d *drafter) savedRate() (rate float64, known bool) {
	const usualRate = float64(float32(0.999))
	if rate, ok := constantStart(d.SavedGraph(), d.Saved[d.counters.saved[names.Beta2Power][0]].Key); ok {
		return rate, true
	}
	return usualRate, false
}

func (d *drafter) scalar(ctx context.Context, j int) (float64, bool) {
	saved := d.Saved[j].Tensor
	if saved.Shape.Elements() != 1 || !array.IsNumeric(saved.DType) {
		return 0, false
	}
	var value [1]float64
	err := stored(ctx, d.Reader, saved.Key).Fill(value[:], 0)
	return value[0], err == nil
}

// count makes Adam's count of steps from the other library's.
func (d *drafter) count(i int) Step {
	step, err := d.countingStep(i)
	if err == nil {
		_, err = d.Resolve(step)
	}
	if err != nil {
		d.fail(i, lostCount, err)
	}
	return step
}

func (d *drafter) countingStep(i int) (Step, error) {
	c, want := &d.counters, &d.Wanted[i]
	step := Step{Tensor: checkpoint.Tensor{Key: want.Key}, Action: Convert}
	sources, op := c.saved[names.Iterations], OpPower
	rate, known := constantStart(d.Graph, want.Key)
	if counterKind(want) == names.Iterations {
		sources, op = c.saved[names.Beta2Power], OpCount
		rate, known = d.savedRate()
	}
	switch {
	case len(sources) > 1:
		return step, fmt.Errorf("the checkpoint has %d optimizers that it may be the count of", len(sources))
	case op == OpCount && c.stepAgrees:
		step.Action, step.Sources, step.Cast = Copy, d.savedKeys(c.saved[names.GlobalStep]), true
	case !known:
		return step, errors.New("no graph gives the decay rate that relates it to " + d.Saved[sources[0]].Label())
	default:
		step.Sources, step.Changes = d.savedKeys(sources), []Change{{Op: op, Values: []float64{rate}}}
	}
	return step, nil
}
