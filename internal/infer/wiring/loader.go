package wiring

import "slices"

// pairing holds the pairs against what the loader reads.
func (m *matcher) pairing(read map[string]string) *Pairing {
	p := &Pairing{Sources: map[string]string{}, New: m.newLayers(), Strays: m.straySeeds(), Unproven: m.unproven(read)}
	overrules, unique := m.beatsLoader(read), int32(len(m.pairs))
	misplaced := m.crossedTwins(read)
	for w, s := range m.found {
		key, source := m.sides[wanted].weights[w].key, m.sides[saved].weights[s].key
		loaded, isRead := read[key]
		moves := isRead && loaded != source
		if moves {
			misplaced = append(misplaced, w)
		}
		if m.sides[wanted].pair[w] < unique && (overrules || !moves) {
			p.Sources[key] = source
		}
	}
	if overrules {
		for _, w := range misplaced {
			p.Misplaced = append(p.Misplaced, m.sides[wanted].weights[w].key)
		}
	}
	for _, key := range p.New {
		if s, isRead := m.savedFor(read, m.sides[wanted].byKey[key]); isRead && m.sides[saved].isDropped(s) {
			p.Misplaced = append(p.Misplaced, key)
		}
	}
	slices.Sort(p.Misplaced)
	return p
}

// isDropped reports whether a weight belongs to a layer that has no counterpart.
func (s *side) isDropped(weight int32) bool {
	vertices := s.verticesOf(&s.weights[weight])
	return len(vertices) > 0 && !slices.ContainsFunc(vertices, func(id int32) bool { return !s.vertices[id].isLayer() || s.places[id].paired })
}

// beatsLoader reports whether the pairs are the better story. Where the loader
// fills every layer, they must do so too: a layer whose tensor goes to another
// needs a counterpart of its own. If no layer moves, so does a rider, or else
// it is the riders that were put elsewhere, as a norm before its layer.
func (m *matcher) beatsLoader(read map[string]string) bool {
	ours := m.sides[wanted]
	hasTwins := m.withTwins()
	var layerMoves, layerRobbed, riderRobbed bool
	for w := range int32(len(ours.weights)) {
		s, isRead := m.savedFor(read, w)
		moves := isRead && m.sides[saved].pair[s] != ours.pair[w]
		robbed := moves && ours.pair[w] == unpaired && !hasTwins[w]
		if len(ours.weights[w].sites) == 0 {
			riderRobbed = riderRobbed || robbed && ours.weights[w].rider != noRider
			continue
		}
		if _, isFilled := read[ours.weights[w].key]; !isFilled {
			return true
		}
		layerMoves, layerRobbed = layerMoves || moves, layerRobbed || robbed
	}
	return !layerRobbed && (layerMoves || !riderRobbed)
}

// withTwins marks the wanted layers whose counterpart is one of several. Those that
// read the same paired layers are twins even if their outputs go other ways, as a
// mean and a variance do when only the training graph draws a sample.
func (m *matcher) withTwins() []bool {
	m.locate()
	groups := slices.Clone(m.twins)
	for _, g := range m.siblings() {
		if g.isBalanced() && (len(g) > 2 || g[wanted].place.below == set{} || g[saved].place.below == set{}) {
			groups = append(groups, g)
		}
	}
	marked := make([]bool, len(m.sides[wanted].weights))
	for _, twins := range groups {
		for _, twin := range twins.on(wanted) {
			marked[twin.weight] = true
		}
	}
	return marked
}

// siblings groups the unpaired layers of one shape that read the same.
func (m *matcher) siblings() []group {
	return m.unpairedLayers().split(func(of *member) uint64 { return mix(of.shape, of.place.up) })
}

// crossedTwins pairs the twins as the loader does, and returns those that this
// does not suit. Twins may change places as whole branches, but not in part.
func (m *matcher) crossedTwins(read map[string]string) (crossed []int32) {
	var asRead [][2]int32
	complete := true
	hasPlace := map[int32]bool{} // the saved twins of any group
	for _, twins := range m.twins {
		for _, twin := range twins.on(saved) {
			hasPlace[twin.weight] = true
		}
	}
	for _, twins := range m.twins {
		isTwin := map[int32]bool{}
		for _, twin := range twins.on(saved) {
			isTwin[twin.weight] = true
		}
		for _, twin := range twins.on(wanted) {
			s, isRead := m.savedFor(read, twin.weight)
			if isRead && isTwin[s] {
				asRead, isTwin[s] = append(asRead, [2]int32{twin.weight, s}), false
				continue
			}
			complete = false
			if isRead && (m.sides[saved].pair[s] != unpaired || hasPlace[s]) {
				crossed = append(crossed, twin.weight)
			}
		}
	}
	if len(asRead) == 0 {
		return crossed
	}
	for _, pair := range asRead {
		m.link(pair[wanted], pair[saved])
	}
	m.locate()
	for _, pair := range asRead {
		if w, s := m.sides[wanted].placeOf(pair[wanted]), m.sides[saved].placeOf(pair[saved]); w.above != s.above || w.below != s.below {
			m.drop(pair[wanted], pair[saved])
			if complete { // else a neighbour may be paired on one side only
				crossed = append(crossed, pair[wanted])
			}
		}
	}
	m.pairRiders()
	return crossed
}

// newLayers returns the wanted weights that no saved one can be: each unpaired
// saved layer has other neighbours than theirs, both upstream and downstream.
func (m *matcher) newLayers() (keys []string) {
	m.locate()
	ours, theirs := m.sides[wanted], m.sides[saved]
	above, below := map[uint32]bool{}, map[uint32]bool{}
	for id := range theirs.vertices {
		if p := &theirs.places[id]; theirs.vertices[id].isLayer() && !p.paired {
			for _, member := range p.above.members() {
				above[member] = true
			}
			for _, member := range p.below.members() {
				below[member] = true
			}
		}
	}
	isNew := func(id int32) bool {
		p := &ours.places[id]
		return ours.vertices[id].isLayer() && !p.paired && p.above.union(p.below) != set{} &&
			!slices.ContainsFunc(p.above.members(), func(member uint32) bool { return above[member] }) &&
			!slices.ContainsFunc(p.below.members(), func(member uint32) bool { return below[member] })
	}
	for _, w := range ours.weights {
		if vertices := ours.verticesOf(&w); len(vertices) > 0 && !slices.ContainsFunc(vertices, func(id int32) bool { return !isNew(id) }) {
			keys = append(keys, w.key)
		}
	}
	return keys
}
