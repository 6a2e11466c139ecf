package wiring

import (
	"slices"
	"strings"
)

// This file sees through the ways to write one computation with its operands in another order.

// signIsLost reports whether a difference is only a distance, as in abs(a - b).
func (g *Graph) signIsLost(id int32) bool {
	return slices.ContainsFunc(g.readers[id], func(reader int32) bool {
		n := &g.Flow.Nodes[reader]
		return n.Op == "Square" || n.Op == "Abs" || n.Op == "Pow" || n.Op == "L2Loss" || n.Op == Mul && n.Input(0) == n.Input(1)
	})
}

// secondOperandLeads reports whether an einsum's output has the second operand's own axes first.
func secondOperandLeads(equation string) bool {
	operands, output, _ := strings.Cut(equation, "->")
	first, second, _ := strings.Cut(operands, ",")
	for _, axis := range output {
		if inFirst, inSecond := strings.ContainsRune(first, axis), strings.ContainsRune(second, axis); inFirst != inSecond {
			return inSecond
		}
	}
	return false
}

// isInnerProduct reports whether a MatMul multiplies two vectors, as Keras's Dot does.
func (f *Flow) isInnerProduct(n *Node) bool {
	return f.At(n.Input(0)).Op == "ExpandDims" && f.At(n.Input(1)).Op == "ExpandDims"
}

func isInnerProduct(equation string) bool {
	operands, _, _ := strings.Cut(equation, "->")
	first, second, _ := strings.Cut(operands, ",")
	return first == second
}

// isTransposedNext reports whether a product's last two axes change places
// before it is used. It is then the product of its operands in the other order.
func (g *Graph) isTransposedNext(id int32) bool {
	for range maxWalk {
		if id = g.soleReader(id); id < 0 {
			return false
		}
		n := &g.Flow.Nodes[id]
		if n.Op != Transpose && manners[n.Op] == symmetric {
			continue
		}
		if n.Op != Transpose {
			return false
		}
		if perm := g.Flow.At(n.Input(1)).Numbers; len(perm) >= 2 {
			return slices.Index(perm, float64(len(perm)-1)) < slices.Index(perm, float64(len(perm)-2))
		}
		// A softmax along another axis than the last works its permutation out.
		return g.Flow.At(Value{Node: g.soleReader(id)}).Op == "Softmax"
	}
	return false
}

// isPooled reports whether the parts of a Stack or a Concat are only summed, averaged or the like.
func (g *Graph) isPooled(id int32) bool {
	n := &g.Flow.Nodes[id]
	axis := g.Flow.concatAxis(n)
	return len(g.readers[id]) > 0 && !slices.ContainsFunc(g.readers[id], func(reader int32) bool {
		pool := &g.Flow.Nodes[reader]
		return manners[pool.Op] != reducing || n.Op == Concat && (len(axis) != 1 || !slices.Contains(g.Flow.At(pool.Input(1)).Numbers, axis[0]))
	})
}
