package wiring

import "slices"

// isStray reports whether a pair has other neighbours on both ends.
func isStray(w, s place, _ bool) bool {
	return w.above != s.above && w.below != s.below
}

// isCutOff reports whether a pair leads to paired layers on one side only. It goes first, since it would cast doubt on those.
func isCutOff(w, s place, _ bool) bool {
	return (w.below == set{}) != (s.below == set{})
}

// isDoubtful reports whether a pair's surroundings fail to bear it out. Its
// nearest paired neighbours must be the same. One end may have gained or lost a
// layer or a branch, unless the sizes differ too, or no neighbour is paired at all.
func isDoubtful(w, s place, resized bool) bool {
	if !w.sameAbove(s) || !w.sameBelow(s) || isStray(w, s, resized) {
		return true
	}
	if resized || w.above.union(w.below) == (set{}) {
		return w.up != s.up || w.down != s.down
	}
	return w.up != s.up && w.down != s.down
}

func (m *matcher) straySeeds() (keys []string) {
	for _, pair := range m.pairs[:m.seeds] {
		if m.sides[wanted].placeOf(pair[wanted]).isElsewhere(m.sides[saved].placeOf(pair[saved])) {
			keys = append(keys, m.sides[wanted].weights[pair[wanted]].key)
		}
	}
	return keys
}

// dropPairs takes back the pairs that fail a test, and returns them.
func (m *matcher) dropPairs(fails func(w, s place, resized bool) bool) (dropped [][2]int32) {
	m.locate()
	for w, s := range m.found {
		resized := !m.sides[wanted].weights[w].shape.Equal(m.sides[saved].weights[s].shape)
		if fails(m.sides[wanted].placeOf(w), m.sides[saved].placeOf(s), resized) {
			m.drop(w, s)
			dropped = append(dropped, [2]int32{w, s})
		}
	}
	return dropped
}

func (m *matcher) drop(w, s int32) {
	for i, weight := range [2]int32{w, s} {
		m.sides[i].pair[weight], m.sides[i].barred[weight] = unpaired, true
	}
}

// dropDisputed takes back the disputed pairs, and those that hang on them
// without a join in between: a branch is in dispute as a whole.
func (m *matcher) dropDisputed() {
	m.noteCrossedActivations()
	var inDispute [2][]bool
	for i, s := range m.sides {
		inDispute[i] = make([]bool, len(s.vertices))
	}
	for _, d := range m.disputed {
		for _, site := range m.sides[d.side].weights[d.weight].sites {
			inDispute[d.side][site] = true
		}
	}
	for i, s := range m.sides {
		s.spreadAlongBranches(inDispute[i])
	}
	isDisputed := func(side int, weight int32) bool {
		return slices.ContainsFunc(m.sides[side].weights[weight].sites, func(site int32) bool { return inDispute[side][site] })
	}
	for w, s := range m.found {
		if isDisputed(wanted, w) || isDisputed(saved, s) {
			m.drop(w, s)
		}
	}
}

// noteCrossedActivations disputes the siblings that were paired against their activations. Algebra
// can give each the other's place, as when g*a + (1-g)*b is written b + g*(a-b).
func (m *matcher) noteCrossedActivations() {
	m.locate()
	for _, siblings := range m.layers().split(bySiblings) {
		if siblings.isBalanced() && siblings.keeps(ownActivation.of) {
			for _, w := range siblings.on(wanted) {
				if pair := m.sides[wanted].pair[w.weight]; pair != unpaired && m.sides[saved].details[m.pairs[pair][saved]][ownActivation] != ownActivation.of(w) {
					m.disputed = append(m.disputed, w)
				}
			}
		}
	}
}

// spreadAlongBranches also marks the layers that marked ones read directly, or are read by.
func (g *Graph) spreadAlongBranches(marked []bool) {
	neighbours := make([][]int32, len(g.vertices))
	for id := range g.vertices {
		for _, e := range g.vertices[id].in {
			if g.vertices[id].isLayer() && g.vertices[e.from].isLayer() {
				neighbours[id], neighbours[e.from] = append(neighbours[id], e.from), append(neighbours[e.from], int32(id))
			}
		}
	}
	reach(marked, func(id int32, visit func(int32)) {
		for _, neighbour := range neighbours[id] {
			visit(neighbour)
		}
	})
}
