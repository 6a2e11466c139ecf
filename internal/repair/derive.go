package repair

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/verdict"
)

// This file makes the step of an entry that has sources.

// derived makes an entry from its sources.
func (d *drafter) derived(i int) Step {
	pair, want := &d.pairs[i], &d.Wants[i]
	step := Step{Tensor: checkpoint.Tensor{Key: want.Key}, Action: Copy, Sources: d.savedKeys(pair.Sources), Axis: d.joinAxis(pair)}
	source := &d.Saved[pair.Sources[0]]
	step.Cast = verdict.DTypesDiffer(want.DType, source.DType)
	if err := d.arrange(i, &step); err != nil {
		d.fail(i, misfit, err)
		return step
	}
	if step.Action == Remap || step.Action == Resize {
		d.chooseFill(i, &step)
	}
	if _, err := d.Resolve(step); err != nil {
		d.fail(i, misfit, err)
	} else if step.Cast && !d.allowed.Cast {
		d.block(i, otherDType)
	}
	return step
}

func (d *drafter) savedKeys(entries []int) []string {
	keys := make([]string, len(entries))
	for k, j := range entries {
		keys[k] = d.Saved[j].Key
	}
	return keys
}

// changedShapes returns an entry's saved shape once it is laid out as the wanted one, and that.
func (d *drafter) changedShapes(i int) (from, to checkpoint.Shape) {
	from, to = d.shapes(i)
	if w := d.weightAt(i); w != nil && from.Equal(w.saved.shape) {
		return w.shape, to
	}
	return from, to
}

// arrange chooses the action and its changes.
func (d *drafter) arrange(i int, step *Step) error {
	pair, want := &d.pairs[i], &d.Wants[i]
	from, to := d.shapes(i)
	switch {
	case want.Sink == verdict.Reshaped && len(pair.Sources) == 1 && from.Elements() == to.Elements() && !from.Equal(to):
		step.Action = Reshape // as the model's own Saver would
		return nil
	case to.Elements() < 0 && pair.Variable != nil && pair.Variable.Form != match.Same,
		to.Elements() < 0 && pair.Table != nil && len(pair.Table.Saved) != len(pair.Table.Wanted):
		return fmt.Errorf("it differs from its source, and the model gives its shape only as %v", want.Shape)
	}
	w := d.weightAt(i)
	if w == nil || len(from) == 0 && len(to) == 0 { // a scalar companion has no layout to follow
		w = &weight{}
	} else if err := d.follow(i, w, step, from); err != nil {
		return err
	}
	from, _ = d.changedShapes(i)
	if !from.Equal(to) && from != nil && to != nil && match.Squeeze(from).Equal(match.Squeeze(to)) {
		step.Changes, from = append(step.Changes, Change{Op: OpReshape, Shape: to}), to
	}
	if err := d.fitSizes(i, w, step, from, to); err != nil {
		return err
	}
	isSharded := pair.Table != nil && len(to) > 0
	if step.Action == Copy && (step.ModShards > 0 || isSharded && len(step.Changes) > 0) {
		step.Action = Reshard
	}
	if isSharded {
		d.placeShard(i, step, d.tableOf(pair.Table))
	} else if step.Action == Copy {
		nameAction(step)
	}
	return nil
}

// follow gives an entry the layout of its weight, and its doubts.
func (d *drafter) follow(i int, w *weight, step *Step, from checkpoint.Shape) error {
	if w.misfit != nil {
		return w.misfit
	}
	isSlot := d.pairs[i].Role == layer.Slot
	for _, doubt := range w.doubts {
		switch {
		case doubt.why == unknownForgetBias && isSlot: // a constant that is added to a bias does not change its slots
		case doubt.why == unknownTokenRows && d.mayResize(i): // the user has said that rows keep their places
		default:
			d.raise(i, doubt)
		}
	}
	if len(w.changes) > 0 && !from.Equal(w.saved.shape) {
		return errors.New("its variable is laid out otherwise, and its own shape does not show how to follow")
	}
	hasRows := len(from) > 0 && len(w.saved.shape) > 0 && from[0] == w.saved.shape[0]
	if w.shards.saved > 0 && hasRows {
		step.Changes = append(step.Changes, Change{Op: OpInterleave, Blocks: w.shards.saved})
	}
	for _, c := range w.changes {
		if c.Op != OpAdd || !isSlot {
			step.Changes = append(step.Changes, c)
		}
	}
	if w.shards.wanted > 0 && hasRows {
		if step.ModShards = w.shards.wanted; d.pairs[i].Table != nil {
			step.TableRows = w.wanted.shape[0]
		}
	}
	if isSlot {
		d.convertSlot(i, w, step)
	}
	return nil
}

func (d *drafter) raise(i int, doubt doubt) {
	d.block(i, doubt.why)
	d.doubts[i] = append(d.doubts[i], doubt)
}

func (d *drafter) mayResize(i int) bool { return d.resize != nil && d.resize[i] }

// shiftsState reports whether an entry belongs to a cell's single kernel, and only the number of inputs differs.
func (d *drafter) shiftsState(i int) bool {
	from, to := d.changedShapes(i)
	w := d.weightAt(i)
	return w != nil && w.JoinsState() && len(from) >= 2 && len(from) == len(to) && equalBut(len(from)-2, from, to) && !from.Equal(to)
}

// nameAction gives a step that keeps all of its changed sources the plainest action that does so.
func nameAction(step *Step) {
	if len(step.Changes) == 0 {
		if len(step.Sources) > 1 {
			step.Action = Fuse
		}
		return
	}
	step.Action = Convert
	if len(step.Changes) > 1 || len(step.Sources) > 1 {
		return
	}
	switch c := step.Changes[0]; c.Op {
	case OpTranspose:
		step.Action, step.Perm = Transpose, c.Order
	case OpReshape:
		step.Action = Reshape
	case OpSlice:
		step.Action, step.Axis, step.Offset = Split, c.Axis, c.Offset
	default:
		return
	}
	step.Changes = nil
}

// fitSizes moves tokens and resizes, once the axes have the model's meaning.
func (d *drafter) fitSizes(i int, w *weight, step *Step, from, to checkpoint.Shape) error {
	differs := !verdict.Compatible(from, to)
	if from != nil && len(from) == len(to) {
		differs = w.moveTokens(step, from, to)
	}
	if step.Guessed = w.guessesTokens; step.Guessed && !d.allowed.Medium {
		d.block(i, doubtfulTokens)
	} else if w.leavesTokens && step.Vocabularies == nil {
		d.unmoved = append(d.unmoved, i)
	}
	switch {
	case !differs:
		if step.Vocabularies != nil {
			step.Action = Remap
		}
		return nil
	case d.Wants[i].Sink == verdict.AnyShape && d.pairs[i].Table == nil && !d.mayResize(i) && step.Vocabularies == nil:
		return nil // a table or the like, which takes the saved shape
	case len(from) != len(to):
		return fmt.Errorf("it is saved as %v and wanted as %v, with another number of axes", from, to)
	case d.mayResize(i) && d.shiftsState(i):
		return errors.New("the rows for the cell's state follow those for its inputs, so keeping the leading part would mix them up")
	case d.mayResize(i):
		d.resized = append(d.resized, i)
	case slices.ContainsFunc(d.doubts[i], func(doubt doubt) bool { return doubt.why == unknownTokenRows }):
	case d.onlyVocabulary(i) && step.Vocabularies == nil:
		d.block(i, otherVocabulary)
	default:
		d.block(i, otherSize)
	}
	step.Action = Resize
	return nil
}
