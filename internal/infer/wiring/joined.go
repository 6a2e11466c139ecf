package wiring

import "slices"

// maxJoinSteps bounds the search for what one kernel reads.
const maxJoinSteps = 4096

// Piece is one part of a concatenation.
type Piece struct {
	Layers []string // a key of each of the nearest layers that it comes from
	// Traits tell pieces from the same layers apart: the names of the model's inputs, their
	// shapes, and what was done on the way. Each compares only with the same trait of another.
	Traits [3]uint64
}

// concatenation numbers an entry of Graph.concatenations, from 1. Zero is none.
type concatenation int32

// concatenated is an operand of a concatenation, which may be one itself.
type concatenated struct {
	from   int32
	traits [3]uint64
	inner  concatenation
}

// concatenationAt returns the concatenation whose order a node's output has.
func (r *reducer) concatenationAt(id int32, operands []value, sources []edge) concatenation {
	n := &r.Flow.Nodes[id]
	if n.Op != Concat {
		if len(sources) > 1 {
			return 0
		}
		return slices.MaxFunc(operands, func(a, b value) int { return int(a.concatenation - b.concatenation) }).concatenation
	}
	if joinsExamples := slices.Equal(r.Flow.concatAxis(n), []float64{0}); joinsExamples || r.isPooled(id) {
		return 0
	}
	var parts []concatenated
	for _, v := range operands {
		if v.kind == data {
			parts = append(parts, concatenated{v.from, [3]uint64{v.inputs.names.hash(), v.inputs.shapes.hash(), mix(uint64(v.marks), v.piece)}, v.concatenation})
		}
	}
	r.concatenations = append(r.concatenations, parts)
	return concatenation(len(r.concatenations))
}

// Joined returns, in order, what a kernel reads through a concatenation, or nil if the graph shows no such order.
func (g *Graph) Joined(key string) (pieces []Piece) {
	w := g.layerWeight(key)
	if w == nil || len(w.sites) != 1 || g.vertices[w.sites[0]].reads == 0 || g.vertices[w.sites[0]].op == Gather {
		return nil
	}
	steps := 0
	for open := []concatenated{{inner: g.vertices[w.sites[0]].reads}}; len(open) > 0; steps++ {
		part := open[len(open)-1]
		open = open[:len(open)-1]
		if part.inner == 0 {
			pieces = append(pieces, Piece{g.nearestLayers(part.from, &steps), part.traits})
		} else {
			for _, inner := range slices.Backward(g.concatenations[part.inner-1]) {
				open = append(open, inner)
			}
		}
		if steps+len(open) > maxJoinSteps {
			return nil
		}
	}
	return pieces
}

// nearestLayers looks upstream through joins and loops, until the steps run out.
func (g *Graph) nearestLayers(from int32, steps *int) (keys []string) {
	seen := map[int32]bool{from: true}
	for open := []int32{from}; len(open) > 0 && *steps <= maxJoinSteps; open = open[1:] {
		v := &g.vertices[open[0]]
		if v.isLayer() {
			keys = append(keys, g.weights[v.weights[0]].key)
			continue
		}
		for e := range v.edges {
			if *steps++; !seen[e.from] {
				seen[e.from], open = true, append(open, e.from)
			}
		}
	}
	return keys
}
