package repair

import (
	"fmt"
	"slices"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/infer/names"
	"github.com/tfreconcile/tfreconcile/internal/infer/wiring"
)

// This file decides in which order a kernel's axes are stored.

// libraryOrders lead from one library's kernels to another's, by rank. Libraries put
// the window's axes first or last, and the inputs before or after the outputs.
var libraryOrders = map[int][][]int{
	2: {{0, 1}, {1, 0}},
	3: {{0, 1, 2}, {2, 1, 0}, {0, 2, 1}, {2, 0, 1}, {1, 2, 0}},
	4: {{0, 1, 2, 3}, {2, 3, 1, 0}, {3, 2, 0, 1}, {0, 1, 3, 2}, {2, 3, 0, 1}},
	5: {{0, 1, 2, 3, 4}, {2, 3, 4, 1, 0}, {4, 3, 0, 1, 2}, {0, 1, 2, 4, 3}, {2, 3, 4, 0, 1}},
}

// orientations holds the orders that shapes or graphs settle. If some kernels are transposed,
// a square one that fits as it is may be transposed too.
type orientations struct {
	settled    map[*weight][]int
	transposed map[kernelFamily]bool
	usual      map[int][]int      // by rank, an order that some weight needs
	kept       map[[2]string]bool // the saved and wanted leaves of matrices that keep their order
}

// kernelFamily tells apart the weights that were rewritten from those that kept their own name.
type kernelFamily struct {
	rank      int
	respelled bool
}

func surveyOrientations(weights []*weight) *orientations {
	o := &orientations{map[*weight][]int{}, map[kernelFamily]bool{}, map[int][]int{}, map[[2]string]bool{}}
	for _, w := range weights {
		order := w.shownOrder()
		if order == nil && w.Form != match.Split && w.Form != match.Resized {
			if fitting := fittingOrders(w.shape, w.wanted.shape); len(fitting) == 1 {
				order = fitting[0]
			}
		}
		switch {
		case order == nil:
			continue
		case !slices.IsSorted(order):
			o.transposed[w.family()], o.usual[len(order)] = true, order
		case len(match.Squeeze(w.shape)) > 1 && !w.isTable():
			o.kept[w.leaves()] = true
		}
		o.settled[w] = order
	}
	return o
}

func (w *weight) leaves() [2]string { return [2]string{w.saved.leaf(), w.wanted.leaf()} }

func (w *weight) family() kernelFamily {
	return kernelFamily{len(w.shape), w.saved.leaf() != w.wanted.leaf()}
}

// isTable reports whether a weight's rows are looked up.
func (w *weight) isTable() bool {
	return len(w.shape) >= 2 && (w.saved.use.Gathered || w.wanted.use.Gathered || names.IsEmbedding(w.Path))
}

// isLookedUpOnOneSide reports whether the other side multiplies by a table. A lookup does not show whether
// the rows stand for inputs, or for outputs as in a sampled softmax.
func (w *weight) isLookedUpOnOneSide() bool {
	ops := [2]string{w.saved.use.Op, w.wanted.use.Op}
	return ops == [2]string{wiring.Gather, wiring.MatMul} || ops == [2]string{wiring.MatMul, wiring.Gather}
}

// mayBeTable reports whether nothing shows a matrix to be a layer's kernel: no graph, no bias and no library's name.
func (w *weight) mayBeTable() bool {
	return w.saved.use.Op == "" && w.wanted.use.Op == "" && len(w.wanted.shape) == 2 && len(w.Layer.Variables) == 1 &&
		w.wanted.leaf() != string(names.Kernel)
}

// shownOrder returns the order that the user or the graphs give the saved axes, or nil.
func (w *weight) shownOrder() []int {
	if len(w.shape) < 2 {
		return nil
	}
	if s := w.stated.on(onAxes, func(s *statement) bool { return len(s.numbers) == len(w.shape) }); s != nil {
		return s.numbers
	}
	from, to := w.saved.axes(&w.wanted), w.wanted.axes(&w.saved)
	isDeconv := func(e *end) bool { return e.use.Op == wiring.Deconv }
	if len(from) != len(w.shape) || len(to) != len(w.wanted.shape) || isDeconv(&w.saved) != isDeconv(&w.wanted) || w.isLookedUpOnOneSide() {
		return nil
	}
	// A dense kernel lacks a convolution's window, which then stays where it is.
	order := make([]int, len(from))
	var shared []int
	for axis, kind := range from {
		if order[axis] = axis; slices.Contains(to, kind) {
			shared = append(shared, axis)
		}
	}
	sorted := slices.SortedStableFunc(slices.Values(shared), func(a, b int) int { return slices.Index(to, from[a]) - slices.Index(to, from[b]) })
	for k, axis := range shared {
		order[axis] = sorted[k]
	}
	// Several axes of an einsum's kernel may have one purpose, and only their sizes tell them apart.
	if len(slices.Compact(slices.Sorted(slices.Values(from)))) < len(from) && len(from) == len(to) && !match.Permute(w.shape, order).Equal(w.wanted.shape) {
		return nil
	}
	return order
}

// axes returns what each axis is for, or nil. Without a graph, Keras's word "kernel" tells
// it, where the other side shows a dense layer or a convolution and spells it otherwise.
func (e *end) axes(other *end) []wiring.Axis {
	isKerasKernel := e.leaf() == string(names.Kernel) && (other.leaf() != e.leaf() || (e.entry.Object == nil) != (other.entry.Object == nil))
	windows := []wiring.Axis{wiring.Window0, wiring.Window1, wiring.Window2}
	rank := len(e.shape)
	inputs := slices.Index(other.use.Axes, wiring.In)
	switch {
	case e.use.Axes != nil || !isKerasKernel || inputs < 0 || rank > len(windows)+2:
		return e.use.Axes
	case other.use.Op == wiring.MatMul && len(other.shape) == 2 && len(other.use.Axes) == 2 && (rank == 2 || isRegrouped(e.shape, other.shape)):
		return denseAxes(e.shape, other.shape[inputs])
	case other.use.Op == wiring.Conv && rank > 2 && rank == len(other.shape):
		return append(windows[:rank-2], wiring.In, wiring.Out)
	}
	return nil
}

// denseAxes describes a kernel that has its inputs first. Either they or its outputs may take several axes, as heads do.
func denseAxes(shape checkpoint.Shape, inputs int64) []wiring.Axis {
	for cut := 1; cut < len(shape); cut++ {
		if len(shape) == 2 || shape[:cut].Elements() == inputs {
			return append(slices.Repeat([]wiring.Axis{wiring.In}, cut), slices.Repeat([]wiring.Axis{wiring.Out}, len(shape)-cut)...)
		}
	}
	return nil
}

// isRegrouped reports whether one shape is a matrix, and the other holds as many values on more axes.
func isRegrouped(a, b checkpoint.Shape) bool {
	return a.Elements() == b.Elements() && min(len(a), len(b)) == 2 && max(len(match.Squeeze(a)), len(match.Squeeze(b))) > 2
}

// rotations returns the orders that move some leading axes, or none, to the end, so that
// a reshape then gives the other shape.
func rotations(from, to checkpoint.Shape) (orders [][]int) {
	for first := range from {
		order := make([]int, len(from))
		for i := range order {
			order[i] = (first + i) % len(from)
		}
		if (first == 0 || from[first-1] > 1 && from[first:].Elements() > 1) && match.Regroups(match.Permute(from, order), to) {
			orders = append(orders, order)
		}
	}
	return orders
}

// fittingOrders returns the libraries' orders that lead from one shape to the other,
// one for each different result. An order that moves no value comes out sorted.
func fittingOrders(from, to checkpoint.Shape) (orders [][]int) {
	if isRegrouped(from, to) {
		return rotations(from, to)
	}
	var results [][]int
	for _, order := range libraryOrders[len(from)] {
		shape := match.Permute(from, order)
		if !shape.Equal(to) && (len(from) == len(to) || !match.Squeeze(shape).Equal(match.Squeeze(to))) {
			continue
		}
		result := slices.DeleteFunc(slices.Clone(order), func(axis int) bool { return from[axis] == 1 })
		if !slices.ContainsFunc(results, func(other []int) bool { return slices.Equal(other, result) }) {
			orders, results = append(orders, order), append(results, result)
		}
	}
	return orders
}

// orient puts a weight's axes in the model's order.
func (o *orientations) orient(w *weight) {
	order, settled := o.settled[w]
	if !settled && len(w.shape) >= 2 && w.Form != match.Resized {
		fitting := fittingOrders(w.shape, w.wanted.shape)
		switch {
		case len(fitting) == 0 && w.Form == match.Transposed:
			order = match.PermutationOf(w.Sources[0].Shape, w.Shape)
		case len(fitting) == 1:
			order = fitting[0]
		case len(fitting) > 1 && (!slices.IsSorted(fitting[0]) || o.isSuspect(w)):
			w.doubt(unknownOrientation, o.readings(fitting)...)
			order = fitting[0]
		}
	}
	if !slices.IsSorted(order) {
		w.change(Change{Op: OpTranspose, Order: order})
	}
}

// isSuspect reports whether a weight that fits as it is may be transposed all the same.
func (o *orientations) isSuspect(w *weight) bool {
	if w.isTable() {
		return w.isLookedUpOnOneSide()
	}
	family, leaves := w.family(), w.leaves()
	for other := range o.transposed {
		if (other.rank == family.rank || family.rank == 2) && (family.respelled || !other.respelled) {
			return true
		}
	}
	// Parts of a layer's outputs lie along its last axis, unless it stores the outputs first.
	if (w.Form == match.Split || w.Form == match.Fused) && w.Axis == 0 {
		return true
	}
	showsOutputsFirst := func(e *end) bool { return len(e.use.Axes) > 0 && e.use.Axes[0] == wiring.Out }
	return family.respelled && !o.kept[leaves] && (slices.Contains(leaves[:], names.TorchKernel) || showsOutputsFirst(&w.saved) || showsOutputsFirst(&w.wanted))
}

func (o *orientations) readings(orders [][]int) (readings []answer) {
	for _, order := range orders {
		numbers := make([]any, len(order))
		for i, axis := range order {
			numbers[i] = axis
		}
		r := answer{fmt.Sprintf("if the saved axes belong in the order %v", order), onAxes.way(numbers...)}
		switch {
		case slices.IsSorted(order):
			r.when = "if both sides store it the same way round"
		case slices.Equal(order, o.usual[len(order)]):
			readings = slices.Insert(readings, 0, answer{"if it is transposed as the other kernels are", r.way})
			continue
		case len(order) == 2:
			r.when = "if one side stores it transposed, as PyTorch does"
		}
		readings = append(readings, r)
	}
	return readings
}
