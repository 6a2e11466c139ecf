// Package wiring tells from a model's dataflow which layer is which, and how
// each weight is used.
//
// A reader of some format builds a [Flow]. [Reduce] turns that into a [Graph]
// of layers and what joins them, and [Match] pairs the weights of two Graphs.
package wiring

import (
	"slices"

	"github.com/tfreconcile/tfreconcile/checkpoint"
)

// Flow is a model's forward computation, with function calls written out. Its
// nodes may come in any order.
type Flow struct {
	Nodes []Node
}

// Node is one operation. Ops, attributes and the order of inputs are
// TensorFlow's; ops.go lists the ops that have a meaning here. Any other op is
// a layer if it reads a weight, and otherwise only passes on what it reads.
type Node struct {
	Op     string
	Name   string // as the program named it, with its scopes
	Inputs []Value
	Attrs  map[string]Attr

	Key     string           // of a Weight: its key in a checkpoint
	Part    int              // of a Weight: which partition of that key it is
	Shape   checkpoint.Shape // of the first output, or nil; a partition has its key's full shape
	Numbers []float64        // of a Const, if they are few
}

// Attr is an attribute's value. A true boolean is the number 1.
type Attr struct {
	Text    string
	Numbers []float64
}

// Value is one output of a node.
type Value struct {
	Node, Output int32
}

// None stands for an input that is not known.
var None = Value{Node: -1}

// Add appends a node under its op's usual name, and returns its first output.
func (f *Flow) Add(n Node) Value {
	n.Op = Canonical(n.Op)
	if len(f.Nodes) == cap(f.Nodes) {
		f.Nodes = slices.Grow(f.Nodes, len(f.Nodes)) // append would copy a long list several times over
	}
	f.Nodes = append(f.Nodes, n)
	return Value{Node: int32(len(f.Nodes) - 1)}
}

func (f *Flow) count(op string) (count int) {
	for id := range f.Nodes {
		if f.Nodes[id].Op == op {
			count++
		}
	}
	return count
}

// At returns the node that makes v. For None it is an empty node.
func (f *Flow) At(v Value) *Node {
	if v.Node < 0 || int(v.Node) >= len(f.Nodes) {
		return &Node{}
	}
	return &f.Nodes[v.Node]
}

// Input returns the node's i-th input, or None.
func (n *Node) Input(i int) Value {
	if i < 0 || i >= len(n.Inputs) {
		return None
	}
	return n.Inputs[i]
}

// Number returns an attribute's first number, or 0.
func (n *Node) Number(attr string) float64 {
	if numbers := n.Attrs[attr].Numbers; len(numbers) > 0 {
		return numbers[0]
	}
	return 0
}
