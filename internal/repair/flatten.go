package repair

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/infer/wiring"
	"github.com/tfreconcile/tfreconcile/internal/output/advice"
)

// This file decides the order of a dense layer's inputs where they are a flattened
// feature map, and of its outputs where they become one.

// featureMaps is what the convolutions say of the maps that dense layers may meet.
type featureMaps struct {
	changed                bool          // the convolutions moved their channels, as with another library or data format
	mayHaveChanged         bool          // one graph shows them first, and the other side has no graph
	wereFirst              bool          // the saved side had them first
	gives, takes           map[int64]int // for each number of channels, how many convolutions make it, and read it
	denseGives, denseTakes map[int64]int // the same for the sizes of dense layers
	isRing                 bool          // each dense layer has as many inputs as one of them has outputs
	last                   int           // the latest convolution, in the order of creation
	moved                  []movedAxis
}

// movedAxis is a dense layer's inputs or outputs that were put in another order.
type movedAxis struct {
	kernel *weight
	kind   wiring.Axis
	size   int64
	by     Change
}

// axisOf returns the wanted axis that is for inputs or outputs. TensorFlow's order is assumed where no graph shows another.
func (w *weight) axisOf(kind wiring.Axis) int {
	if axis := slices.Index(w.wanted.use.Axes, kind); axis >= 0 && len(w.wanted.use.Axes) == len(w.wanted.shape) {
		return axis
	}
	if kind == wiring.In {
		return max(len(w.wanted.shape)-2, 0)
	}
	return len(w.wanted.shape) - 1
}

func (w *weight) sizeOf(kind wiring.Axis) int64 { return w.wanted.shape[w.axisOf(kind)] }

func (w *weight) isDense() bool { return len(w.wanted.shape) == 2 && len(w.shape) == 2 && !w.isTable() }

func surveyFeatureMaps(weights []*weight) *featureMaps {
	m := &featureMaps{gives: map[int64]int{}, takes: map[int64]int{}, denseGives: map[int64]int{}, denseTakes: map[int64]int{}}
	for _, w := range weights {
		switch rank := len(w.wanted.shape); {
		case w.isDense():
			m.denseGives[w.sizeOf(wiring.Out)]++
			m.denseTakes[w.sizeOf(wiring.In)]++
		case rank > 2 && len(w.saved.shape) == rank:
			m.addConvolution(w)
		}
	}
	m.isRing = true
	for size, count := range m.denseTakes {
		m.isRing = m.isRing && count <= m.denseGives[size]
	}
	return m
}

func (m *featureMaps) addConvolution(w *weight) {
	in, out := w.sizeOf(wiring.In), w.sizeOf(wiring.Out)
	saved, wanted := w.saved.use, w.wanted.use
	if at := slices.IndexFunc(w.changes, func(c Change) bool { return c.Op == OpTranspose && c.Order[0] != 0 }); at >= 0 {
		// The window's axes went from the end to the front, or the other way.
		order := w.changes[at].Order
		if m.changed, m.wereFirst = true, order[len(order)-1] < 2 && order[len(order)-2] < 2; !m.wereFirst && wanted.Axes == nil {
			in, out = w.wanted.shape[1], w.wanted.shape[0]
		}
	} else if saved.ChannelsFirst != wanted.ChannelsFirst {
		m.changed = m.changed || saved.Op != "" && wanted.Op != "" || w.saved.Path != w.Path
		m.mayHaveChanged, m.wereFirst = true, saved.ChannelsFirst
	}
	m.takes[in]++
	m.gives[out]++
	m.last = max(m.last, w.wanted.entry.Order)
}

// reflatten reorders a dense layer's inputs or outputs where the two sides flatten a map in other orders.
func (m *featureMaps) reflatten(w *weight) {
	fits := func(s *statement) bool {
		if s.numbers == nil || s.numbers[0] >= len(w.shape) {
			return s.numbers == nil
		}
		c := s.interleaving()
		_, ok := operations[OpInterleave].shape(&c, w.shape)
		return ok && divides(int(c.Blocks), cmp.Or(c.Size, w.shape[c.Axis]))
	}
	if s := w.stated.on(onInterleave, fits); s != nil {
		if w.statesOrder = true; s.numbers != nil {
			m.interleave(w, s.interleaving())
		}
		return
	}
	if len(w.saved.shape) > 2 && len(w.wanted.shape) > 2 {
		w.questionShuffle()
		return
	}
	if len(w.shape) < 2 {
		return
	}
	if !m.follow(w, wiring.In, w.saved.flatten(), w.wanted.flatten()) && w.isDense() {
		m.question(w, wiring.In, w.saved.use.Flatten, w.wanted.use.Flatten, m.mayTakeMap(w))
	}
	if w.isDense() && !m.follow(w, wiring.Out, w.saved.use.Unflatten, w.wanted.use.Unflatten) && len(w.doubts) == 0 {
		m.question(w, wiring.Out, w.saved.use.Unflatten, w.wanted.use.Unflatten, m.mayGiveMap(w))
	}
}

func (s *statement) interleaving() Change {
	c := Change{Op: OpInterleave, Axis: s.numbers[0], Blocks: int64(s.numbers[1])}
	if len(s.numbers) > 2 {
		c.Offset, c.Size = int64(s.numbers[2]), int64(s.numbers[3])
	}
	return c
}

func (m *featureMaps) interleave(w *weight, c Change) {
	if w.change(c); len(w.shape) >= 2 {
		kind := wiring.In
		if len(w.wanted.shape) == len(w.shape) && c.Axis == w.axisOf(wiring.Out) {
			kind = wiring.Out
		}
		m.moved = append(m.moved, movedAxis{w, kind, w.shape[c.Axis], c})
	}
}

// questionShuffle notes a doubt for a convolution that comes from another library, where only one side shows
// TensorFlow's own exchange of channels and places. That puts the places first, and PyTorch's the channels.
func (w *weight) questionShuffle() {
	if !slices.ContainsFunc(w.changes, func(c Change) bool { return c.Op == OpTranspose }) {
		return
	}
	for i, kind := range []wiring.Axis{wiring.In, wiring.Out} {
		from, to := w.saved.use.Shuffle[i], w.wanted.use.Shuffle[i]
		if (from == 0) == (to == 0) || w.sizeOf(kind)%max(from, to) != 0 || w.sizeOf(kind) == max(from, to) {
			continue
		}
		blocks := cmp.Or(from, w.sizeOf(kind)/max(from, to))
		w.doubt(unknownFlatten, answer{"if the other side shuffles pixels as PyTorch does", onInterleave.way(w.axisOf(kind), blocks)},
			answer{"if both sides have it in one order", onInterleave.way(none)})
	}
}

// question notes a doubt where at most one graph shows the map, and the two sides may differ. They may
// wherever just one is seen to have the channels first, since a change of data format leaves the kernels as they are.
func (m *featureMaps) question(w *weight, kind wiring.Axis, from, to *wiring.Flatten, mayBeMap bool) {
	wereFirst, shown := m.wereFirst, cmp.Or(from, to)
	if goesByFormat := m.mayHaveChanged && (shown == nil || len(shown.Order) == 0); !m.changed && !goesByFormat {
		if wereFirst = hasChannelsFirst(from); wereFirst == hasChannelsFirst(to) {
			return
		}
	}
	if !mayBeMap && shown == nil {
		return
	}
	readings := m.readings(w, kind, wereFirst, shown)
	// Other inputs, such as an action or a few numbers, may be joined to a map.
	if readings == nil && kind == wiring.In && (shown == nil || shown.Joined) && m.mayHoldMap(w.sizeOf(kind)) {
		readings = []answer{{"if a map lies among its inputs", onInterleave.way(w.axisOf(kind), advice.BlockCount, advice.MapPlace)}}
	}
	if readings != nil {
		w.doubt(unknownFlatten, append(readings, answer{"if both sides have it in one order", onInterleave.way(none)})...)
	}
}

// mayHoldMap reports whether so many inputs have room for two places of a map that no convolution takes.
func (m *featureMaps) mayHoldMap(size int64) bool {
	for channels, count := range m.gives {
		if channels > 1 && count > m.takes[channels] && 2*channels < size {
			return true
		}
	}
	return false
}

func hasChannelsFirst(f *wiring.Flatten) bool {
	return f != nil && len(f.Order) > 0 && f.Order[0] == wiring.In
}

// followKernel gives a bias or a normalization that acts on a flattened map the order of the kernel beside it.
func (m *featureMaps) followKernel(w *weight) {
	if len(w.shape) != 1 || w.statesOrder {
		return
	}
	size, isAlone := w.shape[0], len(w.Layer.Main().Shape) < 2
	var ways []Change
	for _, moved := range m.moved {
		c := moved.by
		switch c.Axis = 0; {
		case !isAlone && (moved.kind != wiring.Out || moved.kernel.Layer != w.Layer):
		case moved.size == size:
			ways = append(ways, c)
		case c.Size == size: // it acts on the map before that is joined to other inputs
			ways = append(ways, Change{Op: OpInterleave, Blocks: c.Blocks})
		}
	}
	if ways == nil {
		return
	}
	first := ways[0]
	differs := func(c Change) bool {
		return c.Blocks != first.Blocks || c.Offset != first.Offset || c.Size != first.Size
	}
	if isAlone && (len(ways) < m.denseTakes[size]+m.denseGives[size]+m.gives[size] || slices.ContainsFunc(ways, differs)) {
		w.doubt(unknownFlatten, answer{"if it acts on the flattened map", first.way()}, answer{"if it does not", onInterleave.way(none)})
	} else {
		w.change(first)
	}
}

// way spells an interleaving as the user states it.
func (c Change) way() string {
	if c.Size > 0 {
		return onInterleave.way(c.Axis, c.Blocks, c.Offset, c.Size)
	}
	return onInterleave.way(c.Axis, c.Blocks)
}

// flatten returns the map that a kernel takes. A convolution that stands for a dense layer takes it in the order of its own axes.
func (e *end) flatten() *wiring.Flatten {
	if len(e.shape) <= 2 {
		return e.use.Flatten
	}
	if len(match.Squeeze(e.shape)) <= 2 {
		return nil
	}
	channels := e.shape[len(e.shape)-2]
	return &wiring.Flatten{Order: []wiring.Axis{wiring.Window0, wiring.In}, Channels: channels}
}

// follow reports whether both graphs show the map of a kernel's inputs or outputs, and then follows them.
func (m *featureMaps) follow(w *weight, kind wiring.Axis, from, to *wiring.Flatten) bool {
	if from == nil || to == nil || len(from.Order) == 0 || len(to.Order) == 0 {
		return false
	}
	isFirst := hasChannelsFirst
	isLast := func(f *wiring.Flatten) bool { return f.Order[len(f.Order)-1] == wiring.In }
	isPlain := func(f *wiring.Flatten) bool {
		return (isFirst(f) || isLast(f)) && slices.IsSorted(slices.DeleteFunc(slices.Clone(f.Order), func(a wiring.Axis) bool { return a == wiring.In }))
	}
	if slices.Equal(from.Order, to.Order) || isPlain(from) && isPlain(to) && isFirst(from) == isFirst(to) {
		return true
	}
	if len(w.shape) > 2 { // a convolution that becomes a dense layer
		if w.reshape(); len(w.shape) > 2 {
			return false
		}
	}
	axis, channels := 0, max(from.Channels, to.Channels)
	if len(w.wanted.shape) == 2 {
		axis = w.axisOf(kind)
	}
	c, fits := w.interleaving(axis, channels, isFirst(from), to)
	if fits && isPlain(from) && isPlain(to) && from.Joined == to.Joined && from.Offset == to.Offset {
		m.interleave(w, c)
	} else {
		w.misfit = fmt.Errorf("the graphs flatten its map in other orders; a plan can put them right with the ops %s, %s and %s", OpInterleave, OpReshape, OpTranspose)
	}
	return true
}

// interleaving moves a map's channels from first to last, or the reverse. The map takes the whole axis, unless a graph shows otherwise.
func (w *weight) interleaving(axis int, channels int64, wereFirst bool, shown *wiring.Flatten) (c Change, fits bool) {
	c, size := Change{Op: OpInterleave, Axis: axis, Blocks: channels}, w.shape[axis]
	if shown != nil && shown.Joined {
		c.Offset, c.Size, size = shown.Offset, shown.Size, shown.Size
	}
	if !divides(int(channels), size) || c.Offset+size > w.shape[axis] {
		return c, false
	}
	if !wereFirst {
		c.Blocks = size / channels
	}
	return c, true
}

// mayTakeMap is false where a layer's inputs are pooled channels, or another dense layer's outputs.
// Sizes cannot show the latter if they form a ring, as an autoencoder's do.
func (m *featureMaps) mayTakeMap(w *weight) bool {
	size := w.sizeOf(wiring.In)
	return !w.wanted.use.Input && m.gives[size] <= m.takes[size] && (m.denseTakes[size] > m.denseGives[size] || m.isRing)
}

// mayGiveMap is true for a layer that is made before a convolution, and whose outputs no dense layer takes.
func (m *featureMaps) mayGiveMap(w *weight) bool {
	size, order := w.sizeOf(wiring.Out), w.wanted.entry.Order
	return !w.wanted.use.Head && m.denseGives[size] > m.denseTakes[size] && order < m.last
}

// readings lists the ways in which an axis may hold a map with one of the numbers of channels.
func (m *featureMaps) readings(w *weight, kind wiring.Axis, wereFirst bool, shown *wiring.Flatten) (readings []answer) {
	const maxChannelCounts = 2
	axis, size, counts := w.axisOf(kind), w.sizeOf(kind), m.gives
	if kind == wiring.Out {
		counts = m.takes
	}
	if shown != nil && shown.Channels > 0 {
		counts = map[int64]int{shown.Channels: 1}
	}
	for _, channels := range slices.Backward(slices.Sorted(maps.Keys(counts))) {
		c, fits := w.interleaving(axis, channels, wereFirst, shown)
		if !fits || channels == 1 || channels >= size || len(readings) == maxChannelCounts {
			continue
		}
		places := "last and now come first"
		if wereFirst {
			places = "first and now come last"
		}
		readings = append(readings, answer{fmt.Sprintf("if the map has %d channels, which came %s", channels, places), c.way()})
	}
	return readings
}
