package wiring

import (
	"slices"
	"strings"
)

// maxWalk is how many nodes a reading follows from a layer.
const maxWalk = 64

// added stands, among a weight's stored axes, for one that was added on the way.
const added = -1

func (n *Node) channelsFirst() bool {
	return strings.HasPrefix(n.Attrs["data_format"].Text, "NC")
}

// axesOf says what each stored axis of a weight is for in one layer, or returns nil.
func (g *Graph) axesOf(node int32, key string) []Axis {
	n := &g.Flow.Nodes[node]
	for slot, operand := range n.Inputs[:min(len(n.Inputs), 2)] {
		steps := maxWalk
		stored, rank := g.storedAxes(operand, key, &steps)
		meanings := operandAxes(n, slot, len(stored))
		if stored == nil || len(meanings) != len(stored) {
			continue
		}
		axes, nextWindow := make([]Axis, rank), Window0
		for i, meaning := range meanings {
			if stored[i] == added {
				continue
			}
			if meaning >= Window0 { // a Conv1D is a Conv2D whose first axis was added
				meaning = nextWindow
				nextWindow++
			}
			axes[stored[i]] = meaning
		}
		return axes
	}
	return nil
}

// operandAxes says what each axis of a layer's operand is for.
func operandAxes(n *Node, slot, rank int) []Axis {
	switch {
	case n.Op == MatMul && rank == 2:
		if transposed := n.Number([]string{"transpose_a", "transpose_b"}[slot]) != 0; transposed == (slot == 1) {
			return []Axis{Out, In}
		}
		return []Axis{In, Out}
	case n.Op == Gather && slot == 0 && rank == 2:
		return []Axis{In, Out}
	case (n.Op == Conv || n.Op == Depthwise) && slot == 1 && (rank == 4 || rank == 5):
		return append([]Axis{Window0, Window1, Window2}[:rank-2], In, Out)
	case n.Op == Deconv && slot == 1 && (rank == 4 || rank == 5):
		return append([]Axis{Window0, Window1, Window2}[:rank-2], Out, In)
	case n.Op == Einsum:
		return einsumAxes(n.Attrs["equation"].Text, slot)
	}
	return nil
}

func einsumAxes(equation string, slot int) []Axis {
	left, output, ok := strings.Cut(equation, "->")
	operands := strings.Split(left, ",")
	if !ok || len(operands) != 2 {
		return nil
	}
	var axes []Axis
	for _, letter := range operands[slot] {
		if strings.ContainsRune(output, letter) {
			axes = append(axes, Out)
		} else {
			axes = append(axes, In)
		}
	}
	return axes
}

// storedAxes returns, for each axis of a value that is computed from a weight,
// which of the weight's stored axes it is, and how many those are.
func (g *Graph) storedAxes(v Value, key string, steps *int) (stored []int, rank int) {
	n := g.Flow.At(v)
	if *steps--; *steps < 0 || v == None || g.kinds[v.Node] != weights {
		return nil, 0
	}
	if n.Op == Weight && n.Key == key {
		for axis := range n.Shape {
			stored = append(stored, axis)
		}
		return stored, len(stored)
	}
	for _, operand := range n.operands() {
		if stored, rank = g.storedAxes(operand, key, steps); stored != nil || *steps < 0 {
			break
		}
	}
	switch {
	case stored == nil:
	case n.Op == Transpose:
		return permuted(stored, g.Flow.permutation(n, len(stored))), rank
	case n.Op == "ExpandDims":
		if axis, ok := g.Flow.axis(n.Input(1), len(stored)+1); ok {
			return slices.Insert(stored, axis, added), rank
		}
	case n.Op == Reshape:
		if g.keepsSizes(n, key, stored) {
			return stored, rank
		}
	case n.Op == Concat, n.Op == Split, n.Op == "StridedSlice" && n.Number("shrink_axis_mask") == 0, n.keepsLayout():
		return stored, rank
	}
	return nil, 0
}

// keepsSizes reports whether a Reshape changes nothing, as in tensordot.
func (g *Graph) keepsSizes(n *Node, key string, stored []int) bool {
	shape := g.weights[g.byKey[key]].shape
	return slices.EqualFunc(g.Flow.sizes(n.Input(1)), stored, func(size int64, axis int) bool {
		return axis != added && axis < len(shape) && size == shape[axis]
	})
}

// keepsLayout reports whether each axis of a node's output means what its input's does.
func (n *Node) keepsLayout() bool {
	_, marked := opMarks[n.Op]
	return marked && n.Op != "Max" || manners[n.Op] == symmetric || n.Op == BatchNorm || n.Op == "Pad" || n.Op == "LRN" ||
		n.Op == "BatchToSpaceND" || strings.HasPrefix(n.Op, "FakeQuant")
}

// permutation returns a Transpose's, or nil. Where the program gives none,
// TensorFlow 1 computes the reversal in the graph.
func (f *Flow) permutation(n *Node, rank int) []int {
	given := f.At(n.Input(1))
	var perm []int
	for i, axis := range given.Numbers {
		if axis < 0 || int(axis) >= rank || slices.Contains(given.Numbers[:i], axis) {
			return nil
		}
		perm = append(perm, int(axis))
	}
	if given.Op == "Sub" && f.At(given.Input(1)).Op == "Range" {
		for axis := rank - 1; axis >= 0; axis-- {
			perm = append(perm, axis)
		}
	}
	return perm
}

func permuted[T any](axes []T, perm []int) []T {
	if len(perm) != len(axes) {
		return nil
	}
	out := make([]T, len(axes))
	for i, from := range perm {
		out[i] = axes[from]
	}
	return out
}

// axis returns a constant axis, counted from the front.
func (f *Flow) axis(v Value, rank int) (int, bool) {
	if numbers := f.At(v).Numbers; len(numbers) == 1 {
		return fromFront(numbers[0], rank)
	}
	return 0, false
}

func fromFront(axis float64, rank int) (int, bool) {
	if axis < 0 {
		axis += float64(rank)
	}
	return int(axis), axis >= 0 && axis < float64(rank)
}

// sizes returns a shape that the graph gives as a constant or packs from
// scalars, with -1 for what is not constant. Otherwise it returns nil.
func (f *Flow) sizes(v Value) []int64 {
	n := f.At(v)
	var sizes []int64
	for _, size := range n.Numbers {
		sizes = append(sizes, int64(size))
	}
	if n.Op == Stack {
		for _, input := range n.Inputs[:min(len(n.Inputs), maxWalk)] {
			size := int64(-1)
			if numbers := f.At(input).Numbers; len(numbers) == 1 {
				size = int64(numbers[0])
			}
			sizes = append(sizes, size)
		}
	}
	return sizes
}

// flattenBefore describes the feature map that a dense layer reads, or returns nil.
func (g *Graph) flattenBefore(node int32) *Flatten {
	n := &g.Flow.Nodes[node]
	if n.Op != MatMul {
		return nil
	}
	before := g.dataBefore(n)
	for _, op := range []string{Reshape, Transpose} { // a dense layer on a sequence first makes a matrix of it
		if before.Op == op && strings.Contains(before.Name, "Tensordot") {
			before = g.dataBefore(before)
		}
	}
	if before.Op == Concat {
		return g.flattenAmong(before)
	}
	return g.flattenBy(before)
}

// flattenAmong describes the map among the parts of a Concat. Of several, it gives the first one's order and no place.
func (g *Graph) flattenAmong(concat *Node) (found *Flatten) {
	offset, isPlaced := int64(0), true
	for _, input := range concat.Inputs[:min(len(concat.Inputs), maxWalk)] {
		if input == None || g.kinds[input.Node] == constant && len(g.Flow.At(input).Numbers) == 1 {
			continue // the axis
		}
		part, width := g.Flow.At(input), int64(0)
		if len(part.Shape) == 2 && input.Output == 0 {
			width = max(part.Shape[1], 0)
		}
		if part.keepsLayout() {
			part = g.dataBefore(part)
		}
		switch flatten := g.flattenBy(part); {
		case flatten == nil:
		case found != nil:
			found.Size = 0
			return found
		default:
			found, flatten.Joined = flatten, true
			if isPlaced {
				found.Offset, found.Size = offset, width
			}
		}
		offset, isPlaced = offset+width, isPlaced && width > 0
	}
	return found
}

// shuffleAround returns a convolution's Use.Shuffle.
func (g *Graph) shuffleAround(node int32) (places [2]int64) {
	if conv := &g.Flow.Nodes[node]; conv.Op == Conv {
		after, _ := g.firstAfter(Value{Node: node}, changesLayout)
		for i, n := range []*Node{g.dataBefore(conv), g.Flow.At(after)} {
			if side := int64(n.Number("block_size")); n.Op == []string{"SpaceToDepth", "DepthToSpace"}[i] {
				places[i] = side * side
			}
		}
	}
	return places
}

// changesLayout is false also for the nodes that a normalization or an upsampling is made of.
func changesLayout(n *Node) bool {
	return !n.keepsLayout() && manners[n.Op] != reducing && !strings.HasPrefix(n.Op, "Resize") && n.Op != "Squeeze"
}

// flattenBy describes the map that a node flattens, or returns nil.
func (g *Graph) flattenBy(reshape *Node) *Flatten {
	sizes := g.Flow.sizes(reshape.Input(1))
	if sizes == nil {
		sizes = reshape.Shape
	}
	if reshape.Op != Reshape || len(sizes) != 2 && len(sizes) != 3 {
		return nil
	}
	flatten := g.layoutOf(g.dataBefore(reshape), maxWalk)
	if flatten == nil {
		return nil
	}
	if len(sizes) == 3 {
		return flatten.perFrame(sizes[2])
	}
	if shape := g.Flow.At(reshape.Input(0)).Shape; len(shape) == 1+len(flatten.Order) && !slices.Contains(shape[1:], -1) {
		if shape[1] > 1 && sizes[1] == shape[2:].Elements() { // the frames are taken for a longer batch
			return flatten.perFrame(sizes[1])
		}
		flatten.Shape, flatten.Channels = shape[1:], shape[1+slices.Index(flatten.Order, In)]
	}
	return flatten
}

// perFrame describes a map whose slowest axis becomes time, as in speech and handwriting
// models. It returns nil unless each frame of that width holds the channels of several places.
func (f *Flatten) perFrame(width int64) *Flatten {
	if len(f.Order) < 3 || f.Order[0] == In || f.Channels == 0 || width <= f.Channels || width%f.Channels != 0 {
		return nil
	}
	return &Flatten{Order: f.Order[1:], Channels: f.Channels}
}

// unflattenAfter describes the feature map that a dense layer's outputs become on their way to a convolution, or returns nil.
func (g *Graph) unflattenAfter(node int32) *Flatten {
	if g.Flow.Nodes[node].Op != MatMul {
		return nil
	}
	at, _ := g.firstAfter(Value{Node: node}, changesLayout)
	reshape := g.Flow.At(at)
	sizes := g.Flow.sizes(reshape.Input(1))
	if reshape.Op != Reshape || len(sizes) < 4 || len(sizes) > 5 {
		return nil
	}
	// For each axis of what the convolution takes, the reshape's.
	axes := []int{0, 1, 2, 3, 4}[:len(sizes)]
	if at, _ = g.firstAfter(at, changesLayout); g.Flow.At(at).Op == Transpose {
		axes = g.Flow.permutation(g.Flow.At(at), len(sizes))
		at, _ = g.firstAfter(at, changesLayout)
	}
	conv := g.Flow.At(at)
	if conv.Op != Conv && conv.Op != Depthwise && conv.Op != Deconv || len(axes) != len(sizes) || axes[0] != 0 {
		return nil
	}
	flatten := &Flatten{Order: make([]Axis, len(sizes)-1)}
	for i, meaning := range conv.dataOrder(len(sizes) - 2) {
		flatten.Order[axes[i+1]-1] = meaning
		if meaning == In {
			flatten.Channels = max(sizes[axes[i+1]], 0)
		}
	}
	return flatten
}

// dataOrder returns the axes of a convolution's data, without the batch.
func (n *Node) dataOrder(dimensions int) []Axis {
	if n.channelsFirst() {
		return []Axis{In, Window0, Window1, Window2}[:1+dimensions]
	}
	return append([]Axis{Window0, Window1, Window2}[:dimensions], In)
}

// layoutOf returns the order of a feature map's axes, as the convolution behind it shows them.
func (g *Graph) layoutOf(n *Node, steps int) *Flatten {
	if n.Op == Conv || n.Op == Depthwise || n.Op == Deconv {
		return g.outputOf(n)
	}
	if steps == 0 || n.Op != Transpose && n.Op != Concat && n.Op != "Squeeze" && n.Op != "ExpandDims" {
		return nil
	}
	layout := g.layoutOf(g.dataBefore(n), steps-1)
	if layout == nil {
		return nil
	}
	switch n.Op {
	case Concat:
		layout.Channels = 0
	case Transpose:
		const batch Axis = 0
		order := append([]Axis{batch}, layout.Order...)
		if order = permuted(order, g.Flow.permutation(n, len(order))); order == nil || order[0] != batch {
			return nil
		}
		layout.Order = order[1:]
	}
	return layout
}

// outputOf returns the layout of a convolution's output. It leaves out the axis
// that a Conv1D adds before and drops after.
func (g *Graph) outputOf(conv *Node) *Flatten {
	kernel := g.Flow.At(conv.Input(1))
	dimensions := len(conv.Attrs["strides"].Numbers) - 2
	if kernel.Op == "ExpandDims" {
		kernel, dimensions = g.Flow.At(kernel.Input(0)), dimensions-1
	}
	if kernel.Op == Weight {
		dimensions = len(kernel.Shape) - 2
	}
	if dimensions < 1 || dimensions > 3 {
		return nil
	}
	layout := &Flatten{Order: conv.dataOrder(dimensions)}
	if conv.Op == Conv && len(kernel.Shape) == dimensions+2 {
		layout.Channels = max(kernel.Shape[dimensions+1], 0)
	}
	return layout
}

// dataBefore steps back from a node over those that keep the data's layout.
func (g *Graph) dataBefore(n *Node) *Node {
	for range maxWalk {
		operands := n.operands()
		i := slices.IndexFunc(operands, func(v Value) bool { return v != None && g.kinds[v.Node] == data })
		if i < 0 {
			break
		}
		if n = g.Flow.At(operands[i]); !n.keepsLayout() {
			return n
		}
	}
	return &Node{}
}

// concatAxis returns the numbers of a Concat's last input: its axis, if that is a constant.
func (f *Flow) concatAxis(n *Node) []float64 {
	return f.At(n.Input(len(n.Inputs) - 1)).Numbers
}
