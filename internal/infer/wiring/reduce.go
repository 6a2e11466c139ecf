package wiring

import (
	"cmp"
	"context"
	"slices"
)

const (
	pollEvery = 1 << 12
	// maxTerms is how many weights are followed through one expression of weights alone.
	maxTerms = 64
)

// kind is what a node's value depends on.
type kind uint8

const (
	dropped  kind = iota // on something that the flow leaves out, such as a gradient
	constant             // on neither weights nor data
	weights              // on weights alone
	data
)

// value is what the reduction knows of one output.
type value struct {
	kind   kind
	edge   // of data: where it comes from, and what happened to it since
	inputs origin
	terms  []term // of weights

	concatenation concatenation // the one whose order it has
}

// term is one weight within an expression of weights.
type term struct {
	weight int32
	marks  marks
	role   uint64
}

type reducer struct {
	*Graph
	values   []value          // by node
	weighted []bool           // by node: a weight reaches it
	updating []bool           // by node: it only computes a variable's next value
	known    map[uint64]int32 // vertices, by their op, weights and inputs
	updates  [][2]int32       // a weight, and one that it is updated from
}

// Reduce finds a flow's layers, in time linear in its size. It takes the flow
// over, and fails only if ctx ends.
func Reduce(ctx context.Context, flow *Flow) (*Graph, error) {
	flow.skipIdentities()
	count := flow.count(Weight)
	g := &Graph{Flow: flow, vertices: []vertex{{op: Input}}, weights: make([]weight, 0, count), byKey: make(map[string]int32, count),
		readers: flow.readers(), kinds: make([]kind, len(flow.Nodes))}
	order := flow.inOrder()
	r := &reducer{Graph: g, values: make([]value, len(flow.Nodes)), known: map[uint64]int32{},
		weighted: g.weightedNodes(), updating: g.updatingNodes(order)}
	for i, id := range order {
		if i%pollEvery == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		r.values[id] = r.evaluate(id)
		g.kinds[id] = r.values[id].kind
	}
	r.closeLoops()
	r.noteUpdates()
	g.finish()
	g.lookups = g.findLookups()
	return g, ctx.Err()
}

func (g *Graph) weightedNodes() []bool {
	weighted := make([]bool, len(g.Flow.Nodes))
	for id := range weighted {
		weighted[id] = g.Flow.Nodes[id].Op == Weight
	}
	reach(weighted, func(id int32, visit func(int32)) {
		for _, reader := range g.readers[id] {
			visit(reader)
		}
	})
	return weighted
}

func (g *Graph) updatingNodes(order []int32) []bool {
	updating := make([]bool, len(order))
	for _, id := range slices.Backward(order) {
		op := g.Flow.Nodes[id].Op
		isModel := manners[op] == weighing || opMarks[op] >= softmax // a Boltzmann machine's whole pass only feeds updates
		updating[id] = op == Assign ||
			!isModel && len(g.readers[id]) > 0 && !slices.ContainsFunc(g.readers[id], func(reader int32) bool { return !updating[reader] })
	}
	return updating
}

func (r *reducer) evaluate(id int32) value {
	n := &r.Flow.Nodes[id]
	switch {
	case n.Op == "" || n.Op == Tuple:
		return value{}
	case n.Op == Weight:
		return value{kind: weights, terms: []term{{weight: r.weightOf(n)}}}
	case n.Op == Input && !r.weighted[id]:
		return fed(n, id)
	case n.Op == Loop:
		return r.loop(id)
	case n.Op == Assign:
		return r.assign(n)
	}
	operands := r.operandsOf(id)
	v := value{kind: constant}
	for _, operand := range operands {
		if operand.kind == dropped {
			return value{}
		}
		v.kind = max(v.kind, operand.kind)
	}
	switch {
	case v.kind == weights && manners[n.Op] == reducing:
		return value{kind: constant}
	case v.kind == data, v.kind == weights && manners[n.Op] == weighing && operands[dataOperand(operands)].kind == constant:
		v = r.apply(id, operands)
	case v.kind == weights:
		return value{kind: weights, terms: combine(n, operands)}
	default:
		return v
	}
	v.marks |= opMarks[n.Op]
	if n.Op == Transpose {
		v.marks |= turned
	}
	if n.Op == "StridedSlice" && slices.Contains(r.Flow.At(n.Input(3)).Numbers, -1) {
		v.marks |= opMarks["Reverse"]
	} else if n.Op == "StridedSlice" || n.Op == "Slice" {
		v.piece = mix(v.piece, hashNumbers(r.Flow.At(n.Input(1)).Numbers))
	}
	r.vertices[v.from].marks |= v.marks
	if from := &r.vertices[v.from]; from.active == 0 && opMarks[n.Op] >= softmax {
		from.active = opMarks[n.Op]
	}
	if n.Op == Identity || opMarks[n.Op] >= softmax {
		r.vertices[v.from].names = r.vertices[v.from].names.union(chosenName(n))
	}
	return v
}

// dataOperand returns which of a layer's first two operands is not the weight.
func dataOperand(operands []value) int {
	if len(operands) > 1 && operands[0].kind == weights {
		return 1
	}
	return 0
}

// fed returns the value of one of the model's inputs. A scalar is a setting,
// such as a rate of dropout.
func fed(n *Node, id int32) value {
	if n.Shape != nil && len(n.Shape) == 0 {
		return value{kind: constant}
	}
	inputs := origin{names: chosenName(n), example: id + 1, direct: true}
	if len(n.Shape) > 0 {
		inputs.shapes = setOf(hashNumbers(n.Shape[1:])) // the size of the batch is free
	}
	return value{kind: data, edge: edge{rider: noRider}, inputs: inputs}
}

// operandsOf returns the values that a node reads, with the marks that their position gives them.
func (r *reducer) operandsOf(id int32) []value {
	n := &r.Flow.Nodes[id]
	operands := make([]value, len(n.operands()))
	for i, from := range n.operands() {
		operands[i] = r.read(from)
		operands[i].slot = int32(i)
	}
	switch {
	case len(operands) != 2:
	case n.Op == "Sub" && !r.signIsLost(id):
		operands[1] = operands[1].marked(negated)
	case n.Op == Mul && operands[0].kind == weights && r.isNoise(n.Input(1)):
		operands[0] = operands[0].marked(mixed)
	case n.Op == Mul && operands[1].kind == weights && r.isNoise(n.Input(0)):
		operands[1] = operands[1].marked(mixed)
	case n.Op == "Div":
		operands[1] = operands[1].marked(divisor)
	case n.Op == Einsum && secondOperandLeads(n.Attrs["equation"].Text) != r.isTransposedNext(id),
		n.Op == MatMul && operands[0].kind == data && operands[1].kind == data && r.isTransposedNext(id):
		operands[0].slot, operands[1].slot = 1, 0
	}
	return operands
}

// isNoise reports whether a value is worked out from neither weights nor data, as a random draw is.
func (r *reducer) isNoise(v Value) bool {
	return r.read(v).kind == constant && r.Flow.At(v).Op != Const
}

func (r *reducer) read(from Value) value {
	if from == None {
		return value{}
	}
	v := r.values[from.Node]
	if op := r.Flow.At(from).Op; op == Split || op == "SplitV" || op == "Unpack" {
		v.piece = mix(v.piece, uint64(from.Output))
	}
	return v
}

func (v value) marked(m marks) value {
	v.marks |= m
	v.terms = slices.Clone(v.terms)
	for i := range v.terms {
		v.terms[i].marks |= m
	}
	return v
}

// combine returns the weights in an expression of weights and constants.
func combine(n *Node, operands []value) []term {
	var terms []term
	var slots []int32
	for _, operand := range operands {
		for _, t := range operand.terms {
			if len(terms) < maxTerms && !slices.ContainsFunc(terms, func(held term) bool { return held.weight == t.weight }) {
				t.marks |= opMarks[n.Op]
				terms, slots = append(terms, t), append(slots, operand.slot)
			}
		}
	}
	if len(terms) > 1 && slots[0] != slots[len(slots)-1] && manners[n.Op] != symmetric {
		for i := range terms {
			terms[i].role = mix(terms[i].role, uint64(slots[i]))
		}
	}
	return terms
}

// apply returns the output of a node that works on data.
func (r *reducer) apply(id int32, operands []value) value {
	n := &r.Flow.Nodes[id]
	sources, inputs := r.sources(n.Op, operands)
	hasWeights := slices.ContainsFunc(operands, func(v value) bool { return v.kind == weights })
	if hasWeights && manners[n.Op] != symmetric && n.Op != BatchNorm && n.Op != Concat && n.Op != Stack {
		return r.layer(id, operands, sources, inputs)
	}
	inputs.direct = inputs.direct || n.Op == Concat && slices.ContainsFunc(operands, func(v value) bool { return v.inputs.direct })
	v := value{kind: data, edge: sources[0], inputs: inputs}
	if len(sources) > 1 {
		v = r.join(id, sources, inputs)
	} else if mixingOps[n.Op] {
		v.marks |= mixed
	}
	v.concatenation = r.concatenationAt(id, operands, sources)
	for _, operand := range operands {
		for _, t := range operand.terms {
			v = r.ride(id, v, t, riderRole(n, operand.slot, t, v.marks))
		}
	}
	return v
}

// sources returns one edge for each vertex that the operands come from. Beside
// a layer's output, the model's input counts for nothing: it is a mask or a
// label more often than not, and those come and go. One that weights have changed is neither.
func (r *reducer) sources(op string, operands []value) ([]edge, origin) {
	var edges []edge
	var inputs, beside origin
	raw := edge{rider: noRider}
	for _, v := range operands {
		if v.kind == data && v.from == inputVertex {
			if v.rider > raw.rider {
				raw.slot = v.slot
			}
			raw, beside = raw.merged(v.edge), beside.union(v.inputs)
		} else if v.kind == data {
			edges, inputs = append(edges, v.edge), inputs.union(v.inputs)
		}
	}
	if len(edges) == 0 {
		return []edge{raw}, beside
	}
	if raw.rider != noRider {
		edges = append(edges, raw)
	}
	slices.SortStableFunc(edges, func(a, b edge) int { return cmp.Compare(a.from, b.from) })
	distinct := edges[:1]
	for _, e := range edges[1:] {
		if last := &distinct[len(distinct)-1]; last.from == e.from {
			*last = last.merged(e)
		} else {
			distinct = append(distinct, e)
		}
	}
	if beside.shapes != (set{}) && beside.names != (set{}) { // an input without a shape is more often a setting than a label
		for _, e := range distinct {
			v := &r.vertices[e.from]
			v.labels, v.labelUses = v.labels.union(beside.names), v.labelUses.union(setOf(mix(beside.names.hash(), hashText(op))))
		}
	}
	return distinct, inputs
}

// merged joins two ways from one vertex.
func (e edge) merged(other edge) edge {
	e.marks, e.rider, e.piece = e.marks|other.marks, max(e.rider, other.rider), max(e.piece, other.piece)
	return e
}

func (r *reducer) layer(id int32, operands []value, sources []edge, inputs origin) value {
	n := &r.Flow.Nodes[id]
	v := vertex{op: n.Op, node: id, in: sources, inputs: inputs, window: r.Flow.windowOf(n)}
	if n.Op == Einsum {
		v.op = MatMul
	}
	if n.Op == MatMul && r.Flow.At(n.Input(0)).Op == "OneHot" {
		v.op = Gather
	}
	if i := slices.IndexFunc(operands, func(o value) bool { return o.kind == data }); i >= 0 {
		v.first, v.reads = operands[i].inputs, operands[i].concatenation
	}
	if len(sources) == 1 {
		sources[0].slot = 0
	}
	terms := combine(n, operands)
	for _, t := range terms {
		v.weights = append(v.weights, t.weight)
	}
	count := len(r.vertices)
	out := r.add(v)
	out.inputs.direct = false
	for _, t := range terms {
		w := &r.weights[t.weight]
		if len(w.sites) == 0 {
			w.nodes, w.role, w.marks = nil, t.role, t.marks // any earlier nodes were a rider's
		}
		w.nodes = append(w.nodes, id)
		if len(r.vertices) > count {
			w.sites = append(w.sites, out.from)
		}
	}
	return out
}

func (r *reducer) join(id int32, sources []edge, inputs origin) value {
	n := &r.Flow.Nodes[id]
	op := n.Op
	switch {
	case op == "Sub", (op == Stack || op == Concat) && r.isPooled(id):
		op = Add
	case op == "Div", op == MatMul && r.Flow.isInnerProduct(n):
		op = Mul
	case op == Either && n.Attrs["condition"].Text != "":
		markBranches(sources, n.Attrs["condition"].Text)
	case op == "Select":
		op = Either
		if !r.compares(n.Input(0), sources) {
			markBranches(sources, r.Flow.At(n.Input(0)).Op)
		}
	case op == Einsum:
		op = MatMul
		if isInnerProduct(n.Attrs["equation"].Text) {
			op = Mul
		}
	}
	if manners[op] == symmetric {
		for i := range sources {
			sources[i].slot = 0
		}
	}
	return r.add(vertex{op: op, node: id, in: sources, inputs: inputs})
}

// compares reports whether a condition is worked out from the branches that it chooses
// between. They can then change places in both, as in a maximum that is written out.
func (r *reducer) compares(condition Value, branches []edge) bool {
	v := &r.vertices[r.read(condition).from]
	return !v.isLayer() && slices.ContainsFunc(v.in, func(e edge) bool { return e.from == branches[0].from })
}

// markBranches keeps which branch is which as a detail, since the order of an Either's inputs does not count.
func markBranches(sources []edge, condition string) {
	for i := range sources {
		sources[i].piece = mix(uint64(sources[i].slot), hashText(condition))
	}
}

// add returns the output of a vertex, which is added unless it is there.
func (r *reducer) add(v vertex) value {
	key := hashText(v.op)
	for _, e := range v.in {
		key += mix(uint64(e.from), uint64(e.slot))
	}
	for _, w := range v.weights {
		key += mix(uint64(w))
	}
	id, ok := r.known[key]
	if ok && len(r.vertices[id].in) == len(v.in) {
		held := &r.vertices[id]
		held.inputs, held.first = held.inputs.union(v.inputs), held.first.union(v.first)
		for i := range v.in {
			held.in[i] = held.in[i].merged(v.in[i])
		}
	} else {
		id = int32(len(r.vertices))
		r.known[key], r.vertices = id, append(r.vertices, v)
	}
	return value{kind: data, edge: edge{from: id, rider: noRider}, inputs: v.inputs}
}

// riderRole says what a weight does to a value, in the same words for a fused
// batch norm and for one that is written out.
func riderRole(n *Node, slot int32, t term, before marks) string {
	switch multiplies, adds := n.Op == Mul || n.Op == "Div", n.Op == Add || n.Op == "Sub"; {
	case n.Op == BatchNorm:
		return [...]string{"data", "scale", "offset", "mean", "variance"}[min(slot, 4)]
	case multiplies && t.marks&rooted != 0:
		return "variance"
	case multiplies:
		return "scale"
	case adds && t.marks&negated != 0:
		return "mean"
	case adds && before&(scaled|rooted) != 0:
		return "offset"
	case adds:
		return "bias"
	}
	return n.Op
}

// ride puts a weight on a value. Only the first place where it rides counts.
func (r *reducer) ride(id int32, v value, t term, role string) value {
	if r.updating[id] { // a moving average is not used where it is updated
		return v
	}
	w := &r.weights[t.weight]
	if w.rider == noRider {
		added := rider{weight: t.weight, vertex: v.from, role: role, before: v.rider}
		if v.rider != noRider {
			added.depth = r.riders[v.rider].depth + 1
		}
		w.rider, r.riders = int32(len(r.riders)), append(r.riders, added)
		if len(w.sites) == 0 {
			w.nodes = []int32{id}
		}
	}
	if r.riders[w.rider].vertex == v.from {
		v.rider = max(v.rider, w.rider)
	}
	if role == "bias" {
		v.marks |= shifted
	} else {
		v.marks |= scaled
	}
	return v
}

func (r *reducer) weightOf(n *Node) int32 {
	id, ok := r.byKey[n.Key]
	if !ok {
		id = int32(len(r.weights))
		r.byKey[n.Key], r.weights = id, append(r.weights, weight{key: n.Key, shape: n.Shape, rider: noRider})
	}
	return id
}

// loop returns a loop variable. It is a vertex if a layer may update it.
func (r *reducer) loop(id int32) value {
	n := &r.Flow.Nodes[id]
	first := r.read(n.Input(0))
	if next := n.Input(1); next == None || !r.weighted[next.Node] || first.kind == dropped {
		return first
	}
	sources, inputs := r.sources(n.Op, []value{first})
	sources[0].slot = 0
	r.vertices = append(r.vertices, vertex{op: Loop, node: id, in: sources, inputs: inputs})
	v := value{kind: data, edge: edge{from: int32(len(r.vertices) - 1), rider: noRider}, inputs: inputs}
	for _, t := range first.terms {
		v = r.ride(id, v, t, "first state")
	}
	return v
}

func (r *reducer) closeLoops() {
	for id := range r.vertices {
		if v := &r.vertices[id]; v.op == Loop {
			if next := r.read(r.Flow.Nodes[v.node].Input(1)); next.kind == data {
				v.again = []edge{next.edge}
			}
		}
	}
}

// assign notes which weights another is updated from. Its output is the updated weight.
func (r *reducer) assign(n *Node) value {
	target := r.read(n.Input(0))
	if len(target.terms) == 1 {
		for _, t := range r.read(n.Input(1)).terms {
			r.updates = append(r.updates, [2]int32{target.terms[0].weight, t.weight})
		}
	}
	return target
}

// noteUpdates keeps the updates between layers. Those from an optimizer's slots
// and to a moving average say nothing.
func (r *reducer) noteUpdates() {
	for _, update := range r.updates {
		if to, from := &r.weights[update[0]], &r.weights[update[1]]; to != from && len(to.sites) > 0 && len(from.sites) > 0 {
			to.update |= copies
			from.update |= copied
		}
	}
}

// windowOf returns a convolution's window. TensorFlow 1 dilates by moving space into the batch.
func (f *Flow) windowOf(n *Node) window {
	withoutOnes := func(sizes []float64) []float64 {
		return slices.DeleteFunc(slices.Clone(sizes), func(size float64) bool { return size == 1 })
	}
	dilations, before := n.Attrs["dilations"].Numbers, f.At(n.Input(0))
	if before.Op == "ExpandDims" {
		before = f.At(before.Input(0))
	}
	if before.Op == "SpaceToBatchND" {
		dilations = f.At(before.Input(1)).Numbers
	}
	return window{withoutOnes(n.Attrs["strides"].Numbers), withoutOnes(dilations)}
}
