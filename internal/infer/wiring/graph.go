package wiring

import (
	"slices"

	"github.com/tfreconcile/tfreconcile/checkpoint"
)

// Graph is a Flow, reduced to its layers and their joins. A nil Graph shows nothing.
//
// Whatever computes on one value alone, without weights, is looked through:
// activations, dropout, reshapes, pooling. So are biases and normalizations,
// whose weights ride on the value that they change.
type Graph struct {
	Flow *Flow // no input in it names an Identity or a Tuple

	vertices []vertex // each after its inputs; the first stands for all of the model's inputs
	weights  []weight
	riders   []rider
	byKey    map[string]int32
	lookups  map[string]*Lookup
	readers  [][]int32 // by node of Flow
	kinds    []kind    // by node of Flow

	concatenations [][]concatenated
}

const (
	inputVertex = 0
	noRider     = -1
)

// vertex is a layer, or a join of the outputs of several. Towers that apply the
// same weights in the same way are one.
type vertex struct {
	op      string
	node    int32   // the first node of the Flow that it stands for
	weights []int32 // a join has none
	in      []edge
	again   []edge // a loop variable's next value
	reads   concatenation

	window    window
	inputs    origin
	first     origin // of a layer's first operand alone, such as an attention's query
	names     set    // the names of its outputs
	labels    set    // the names of the inputs that its outputs meet
	labelUses set    // those names, each with the op in which they meet
	marks     marks  // all that happens to its output, also on the way to a loss
	active    marks  // the first activation that its output goes through
	readBy    string // the op of the first vertex that reads it on the way to a layer
	inner     bool   // a layer lies downstream
}

// window is a convolution's strides and dilations, without the ones.
type window struct {
	strides, dilations []float64
}

// origin is which of the model's inputs reach a value.
type origin struct {
	names, shapes set
	example       int32 // one of them, as a node of the Flow plus one; 0 for none
	direct        bool  // one of them does so without passing a layer
}

func (o origin) union(other origin) origin {
	return origin{o.names.union(other.names), o.shapes.union(other.shapes), max(o.example, other.example), o.direct || other.direct}
}

// edge brings a vertex's output to another.
type edge struct {
	from  int32
	slot  int32 // 0 where the order of operands does not matter
	marks marks
	rider int32  // the last one on the way
	piece uint64 // which slice of the output it carries, or which branch it ends
}

type weight struct {
	key    string
	shape  checkpoint.Shape
	role   uint64  // how it enters a layer that has several weights
	marks  marks   // what happens to it before that
	sites  []int32 // the layers that it belongs to
	rider  int32   // what it is, if it belongs to none
	nodes  []int32 // where it meets the data in the Flow
	update update
}

// update is a weight's part in copying between layers, as from a net to its target net.
type update uint8

const (
	copies update = 1 << iota
	copied
)

// rider is a weight that changes a value element by element.
type rider struct {
	weight, vertex int32
	role           string
	before         int32 // the rider before it on the same value
	depth          int32 // how many there are before it
}

func (v *vertex) isLayer() bool {
	return len(v.weights) > 0
}

// verticesOf returns the layers that a weight belongs to, or else the vertex on whose output it rides.
func (g *Graph) verticesOf(w *weight) []int32 {
	if len(w.sites) == 0 && w.rider != noRider {
		return []int32{g.riders[w.rider].vertex}
	}
	return w.sites
}

// firstJoin returns the op of the first vertex that reads a layer's output, or "".
func (g *Graph) firstJoin(weight int32) string { return g.vertices[g.weights[weight].sites[0]].readBy }

// edges yields a vertex's inputs, and a loop variable's next value too.
func (v *vertex) edges(yield func(edge) bool) {
	for _, edges := range [2][]edge{v.in, v.again} {
		for _, e := range edges {
			if !yield(e) {
				return
			}
		}
	}
}

// finish works out what needs the whole graph.
func (g *Graph) finish() {
	g.dropIdleLoops()
	g.markInner()
	g.flattenJoins()
	for _, v := range slices.Backward(g.vertices) {
		for _, e := range v.in {
			if v.leadsToLayer() {
				g.vertices[e.from].readBy = v.op
			}
		}
	}
}

func (g *Graph) markInner() {
	feeds := make([]bool, len(g.vertices))
	for id := range g.vertices {
		v := &g.vertices[id]
		for _, e := range v.in {
			feeds[e.from] = feeds[e.from] || v.isLayer()
		}
	}
	reach(feeds, func(id int32, visit func(int32)) {
		for e := range g.vertices[id].edges {
			visit(e.from)
		}
	})
	for id := range g.vertices {
		g.vertices[id].inner = feeds[id]
	}
}

// dropIdleLoops cuts off loop variables that nothing reads, which only collect a loop's results.
func (g *Graph) dropIdleLoops() {
	read := make([]bool, len(g.vertices))
	for id := range g.vertices {
		for _, e := range g.vertices[id].in {
			read[e.from] = true
		}
	}
	for id := range g.vertices {
		if v := &g.vertices[id]; v.op == Loop && !read[id] {
			v.in, v.again = nil, nil
		}
	}
}

// flattenJoins makes one sum of a sum of sums, and likewise for products, maxima and minima.
// A chain of matrix products keeps the order of its factors, and loses its brackets.
func (g *Graph) flattenJoins() {
	readers := make([]int, len(g.vertices))
	for id := range g.vertices {
		v := &g.vertices[id]
		for e := range v.edges {
			if v.leadsToLayer() || !g.vertices[e.from].inner {
				readers[e.from]++
			}
		}
	}
	for id := len(g.vertices) - 1; id >= 0; id-- {
		v := &g.vertices[id]
		if v.isLayer() || !slices.Contains([]string{Add, Mul, "Maximum", "Minimum", MatMul}, v.op) {
			continue
		}
		var flat []edge
		for open := v.inputsLastFirst(); len(open) > 0; {
			e := open[len(open)-1]
			open = open[:len(open)-1]
			if from := &g.vertices[e.from]; from.op == v.op && !from.isLayer() && from.inner == v.inner && readers[e.from] == 1 && e.marks&^minorMarks == 0 {
				open, from.in = append(open, from.inputsLastFirst()...), nil
				continue
			}
			if v.op == MatMul {
				e.slot = int32(len(flat))
			}
			flat = append(flat, e)
		}
		v.in = flat
	}
}

func (v *vertex) inputsLastFirst() []edge {
	return slices.SortedStableFunc(slices.Values(v.in), func(a, b edge) int { return int(b.slot - a.slot) })
}

// leadsToLayer is false for the joins on the way to an output or a loss, which
// differ between a training graph and a serving one.
func (v *vertex) leadsToLayer() bool {
	return v.inner || v.isLayer()
}
