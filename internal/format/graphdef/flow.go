package graphdef

import (
	"context"
	"math"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tfreconcile/tfreconcile/internal/format/graphfile"
	"github.com/tfreconcile/tfreconcile/internal/format/wire"
	"github.com/tfreconcile/tfreconcile/internal/infer/wiring"
	"github.com/tfreconcile/tfreconcile/internal/verdict"
)

// Limits on a flow. Written-out calls may make it larger than its file, but only so much.
const (
	baseFlowSize    = 1 << 18
	flowGrowth      = 8
	maxFlowNumbers  = 16
	maxBranchLength = 64
)

// tellingAttrs are the attributes that a flow keeps.
var tellingAttrs = map[string]string{
	"block_size":  "block_size",
	"transpose_a": "transpose_a", "transpose_b": "transpose_b", "adj_x": "transpose_a", "adj_y": "transpose_b",
	"strides": "strides", "dilations": "dilations", "data_format": "data_format", "equation": "equation",
	"num_split": "num_split", "num": "num", "axis": "axis", "forget_bias": "forget_bias",
	"shrink_axis_mask": "shrink_axis_mask", "ellipsis_mask": "ellipsis_mask", "new_axis_mask": "new_axis_mask",
}

// Flow returns the graph's forward computation: without gradients, optimizers,
// initializers, savers and summaries, and with functions, loops and branches written out.
func (m *Model) Flow(ctx context.Context) (*wiring.Flow, error) {
	m, err := m.whole(ctx)
	if err != nil {
		return nil, err
	}
	g := m.graph
	w := &flowWriter{graph: g, ctx: ctx, bodies: map[string]*body{}, weights: g.weightNodes(m.Wants),
		room: baseFlowSize + flowGrowth*(len(g.heads)+len(g.edges))}
	w.writeBody(g.frame, nil)
	return &w.flow, w.err
}

// weightNodes returns the flow's node for each variable that a want of a real type restores.
func (g *graph) weightNodes(wants []verdict.Want) map[int32]wiring.Node {
	weights := make(map[int32]wiring.Node, len(wants))
	for i := range wants {
		w := &wants[i]
		if !isFloat(w.DType) {
			continue
		}
		ids := []int{w.Order}
		if w.Slices != nil {
			ids = g.list.parts[w.Key]
		}
		for part, id := range ids {
			weights[int32(id)] = wiring.Node{Op: wiring.Weight, Key: w.Key, Part: part, Shape: w.Shape}
		}
	}
	if g.meta.Objects != nil {
		g.addOriginals(weights)
	}
	return weights
}

// addOriginals handles a SavedModel of Keras 3. Its restore op fills a clone of each variable, while its
// functions read the original, which has no key or that of a second copy. Loading makes one of the two.
func (g *graph) addOriginals(weights map[int32]wiring.Node) {
	for n := range g.nodes {
		if clone, original := n.input(0), n.input(1).stripped(); n.isAssign() && clone.exists() && original.isVariable() {
			if weight, isRestored := weights[clone.id]; isRestored {
				weights[original.id] = weight
			}
		}
	}
}

type flowWriter struct {
	*graph
	ctx     context.Context
	bodies  map[string]*body
	weights map[int32]wiring.Node // by node of the main graph
	flow    wiring.Flow
	room    int // for more nodes and inputs
	err     error
}

// spend counts work, and reports whether to go on.
func (w *flowWriter) spend(steps int) bool {
	if w.room -= steps; w.err == nil && w.room < 0 {
		w.err = graphfile.Limitf("its functions call each other too often to be written out")
	}
	if w.err == nil {
		w.err = w.ctx.Err()
	}
	return w.err == nil
}

// writeBody adds a frame's nodes, and returns what the frame returns.
func (w *flowWriter) writeBody(f *frame, args []wiring.Value) []wiring.Value {
	if !w.spend(len(f.heads) + len(f.edges) + len(f.returns)) {
		return nil
	}
	// Inputs may name later nodes, so every node gets its place first.
	places := make([]wiring.Value, len(f.heads))
	end := len(w.flow.Nodes)
	for id := range places {
		places[id] = wiring.None
		if arg := id - len(f.raw); arg >= 0 && arg < len(args) {
			places[id] = args[arg]
		} else if arg < 0 && (node{f, int32(id)}).isForward() {
			places[id], end = wiring.Value{Node: int32(end)}, end+1
		}
	}
	w.flow.Nodes = append(w.flow.Nodes, make([]wiring.Node, end-len(w.flow.Nodes))...)
	valueOf := func(e edge) wiring.Value {
		if e.node == absent || places[e.node] == wiring.None {
			return wiring.None
		}
		return wiring.Value{Node: places[e.node].Node, Output: places[e.node].Output + e.out}
	}
	for n := range f.nodes {
		if places[n.id] == wiring.None || !w.spend(0) {
			continue
		}
		edges := n.dataEdges()
		inputs := make([]wiring.Value, len(edges))
		for i, e := range edges {
			inputs[i] = valueOf(e)
		}
		written := w.convert(n, inputs)
		w.flow.Nodes[places[n.id].Node] = written
	}
	returns := make([]wiring.Value, len(f.returns))
	for i, e := range f.returns {
		returns[i] = valueOf(e)
	}
	return returns
}

// isForward reports whether a node may belong to the model's own computation.
func (n node) isForward() bool {
	op := strings.TrimPrefix(strings.TrimPrefix(n.op(), "Resource"), "Sparse")
	if op == "NoOp" || n.isRestore() || strings.HasPrefix(op, "Save") || strings.HasPrefix(op, "Apply") ||
		strings.HasSuffix(op, "Summary") || strings.HasSuffix(op, "SummaryV2") {
		return false
	}
	for scope := range strings.SplitSeq(n.name(), "/") {
		if scope == "Initializer" {
			return false
		}
		if rest, ok := strings.CutPrefix(scope, "gradient"); ok {
			if kind := strings.TrimRight(rest, "_0123456789"); kind == "s" || kind == "_tape" {
				return false
			}
		}
	}
	return true
}

// dataEdges returns a node's inputs without the control edges. Those of a
// loop's Exit are the value of the last turn, as for the functional While.
func (n node) dataEdges() []edge {
	if merge := n.input(0).input(0); n.op() == "Exit" && merge.isLoopMerge() {
		return merge.edges()[1:2]
	}
	edges := n.edges()
	for len(edges) > 0 && edges[len(edges)-1].out == control {
		edges = edges[:len(edges)-1]
	}
	return edges
}

func (n node) isLoopMerge() bool {
	return wiring.Canonical(n.op()) == wiring.Either && strings.HasSuffix(n.input(1).op(), "NextIteration")
}

func (w *flowWriter) convert(n node, inputs []wiring.Value) wiring.Node {
	if outputs, ok := w.writeCall(n, inputs); ok {
		return wiring.Node{Op: wiring.Tuple, Inputs: outputs}
	}
	if weight, ok := w.weights[n.id]; ok && n.frame.depth == 0 && n.isVariable() {
		return weight
	}
	out := wiring.Node{Op: wiring.Canonical(n.op()), Name: n.name(), Inputs: inputs}
	switch {
	case n.isLoopMerge():
		out.Op = wiring.Loop
	case out.Op == wiring.Either:
		out.Attrs = condition(n.branchSwitch().input(1))
	case out.Op == wiring.Const:
		out.Numbers = n.fewNumbers()
	case out.Op == wiring.Identity && n.op() != "Identity":
		out.Name = "" // only the plain op is used to name a value
	case strings.HasPrefix(n.op(), "Placeholder"):
		out.Shape = w.knownShape(output{node: n})
	default:
		out.Shape, out.Attrs = output{node: n}.hintedShape(), n.flowAttrs()
	}
	return out
}

// writeCall writes out a node that runs functions, and returns its outputs.
func (w *flowWriter) writeCall(n node, inputs []wiring.Value) (outputs []wiring.Value, isCall bool) {
	switch strings.TrimPrefix(n.op(), "Stateless") {
	case "PartitionedCall", "StatefulPartitionedCall":
		return w.writeFunction(n, n.functionAttr("f"), inputs), true
	case "While":
		return w.writeLoop(n, n.functionAttr("body"), inputs), true
	case "If":
		return w.writeBranches(n, []string{n.functionAttr("else_branch"), n.functionAttr("then_branch")}, inputs), true // as a Merge has them
	case "Case":
		var branches []string
		for branch := range n.attr("branches").Get(attrList).All(attrListFuncs) {
			branches = append(branches, view(branch.Get(1)))
		}
		return w.writeBranches(n, branches, inputs), true
	}
	if _, ok := w.library[n.op()]; ok {
		return w.writeFunction(n, n.op(), inputs), true
	}
	return nil, false
}

func (w *flowWriter) writeFunction(caller node, name string, args []wiring.Value) []wiring.Value {
	function, ok := w.library[name]
	if !ok || strings.Contains(name, "_traced_save") || strings.Contains(name, "_traced_restore") || !w.spend(1) {
		return nil
	}
	if caller.frame.depth == MaxCallDepth {
		w.err = graphfile.Limitf("the function %q is called more than %d calls deep", name, MaxCallDepth)
		return nil
	}
	b := w.bodies[name]
	if b == nil {
		if b, w.err = w.library.indexFunction(w.ctx, function); w.err != nil {
			return nil
		}
		w.bodies[name] = b
		w.room += flowGrowth * (len(b.heads) + len(b.edges))
	}
	return w.writeBody(&frame{body: b, caller: caller, depth: caller.frame.depth + 1}, args)
}

func (w *flowWriter) writeLoop(n node, body string, first []wiring.Value) []wiring.Value {
	variables := make([]wiring.Value, len(first))
	for i := range first {
		variables[i] = w.flow.Add(wiring.Node{Op: wiring.Loop, Inputs: []wiring.Value{first[i], wiring.None}})
	}
	next := w.writeFunction(n, body, variables)
	for i := range min(len(next), len(variables)) {
		w.flow.At(variables[i]).Inputs[1] = next[i]
	}
	return next
}

func (w *flowWriter) writeBranches(n node, branches []string, inputs []wiring.Value) []wiring.Value {
	var outputs []wiring.Value
	for _, branch := range branches {
		for i, result := range w.writeFunction(n, branch, inputs[min(1, len(inputs)):]) { // the first chooses
			if i == len(outputs) {
				outputs = append(outputs, w.flow.Add(wiring.Node{Op: wiring.Either, Attrs: condition(n.input(0))}))
			}
			either := w.flow.At(outputs[i])
			either.Inputs = append(either.Inputs, result)
		}
	}
	return outputs
}

// branchSwitch returns the Switch at the start of a Merge's first branch, as far as first inputs lead to it.
func (n node) branchSwitch() node {
	for range maxBranchLength {
		if n = n.input(0).node; !n.exists() || strings.HasSuffix(n.op(), "Switch") {
			return n
		}
	}
	return node{}
}

// condition names the op that chooses a branch. Branches that changed places
// with its negation then do not pass for swapped ones.
func condition(chooser output) map[string]wiring.Attr {
	if chooser = chooser.stripped(); chooser.op() == "Squeeze" {
		chooser = chooser.input(0)
	}
	return map[string]wiring.Attr{"condition": {Text: wiring.Canonical(chooser.op())}}
}

// fewNumbers returns the elements of a small constant, or nil.
func (n node) fewNumbers() []float64 {
	count := max(parseShape(n.constant().Get(tensorShape)).Elements(), 1)
	if count > maxFlowNumbers {
		return nil
	}
	v, err := (&evaluator{}).constantValue(n)
	numbers := make([]float64, count)
	if err != nil || v.Values == nil || v.Fill(numbers, 0) != nil {
		return nil
	}
	return numbers
}

func (n node) flowAttrs() map[string]wiring.Attr {
	var attrs map[string]wiring.Attr
	for entry := range n.bytes().All(nodeAttr) {
		key, value := entry.Entry()
		name, ok := tellingAttrs[view(key)]
		if !ok {
			continue
		}
		if attrs == nil {
			attrs = map[string]wiring.Attr{}
		}
		attrs[name] = wiring.Attr{Text: view(value.Get(attrString)), Numbers: attrNumbers(value)}
	}
	return attrs
}

func attrNumbers(value wire.Message) []float64 {
	if list := value.Get(attrList); list != nil {
		value = list
	}
	var numbers []float64
	for _, number := range append(value.Numbers(attrInt, protowire.VarintType), value.Numbers(attrBool, protowire.VarintType)...) {
		numbers = append(numbers, float64(int64(number)))
	}
	for _, bits := range value.Numbers(attrFloat, protowire.Fixed32Type) {
		numbers = append(numbers, float64(math.Float32frombits(uint32(bits))))
	}
	return numbers[:min(len(numbers), maxFlowNumbers)]
}
