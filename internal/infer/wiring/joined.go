package wiring

import "slices"

// Joined returns, in order, what a kernel reads through a concatenation: for each part a key of the
// layer that gives it, or "" if no single layer does. It returns nil if the graph shows no such order.
func (g *Graph) Joined(key string) (parts []string) {
	if g == nil {
		return nil
	}
	id, ok := g.byKey[key]
	if !ok || len(g.weights[id].sites) != 1 {
		return nil
	}
	const maxSteps = 4096
	stack := slices.Clone(g.vertices[g.weights[id].sites[0]].in)
	if len(stack) != 1 {
		return nil
	}
	for steps := 0; len(stack) > 0; steps++ {
		v := &g.vertices[stack[len(stack)-1].from]
		switch stack = stack[:len(stack)-1]; {
		case steps > maxSteps:
			return nil
		case v.isLayer():
			parts = append(parts, g.weights[v.weights[0]].key)
		case v.op == Concat && slices.ContainsFunc(v.in, func(e edge) bool { return e.slot > 0 }):
			stack = append(stack, v.inputsLastFirst()...)
		default:
			parts = append(parts, "")
		}
	}
	return parts
}
