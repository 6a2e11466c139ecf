package wiring

import "slices"

// pairing holds the pairs against what the loader reads.
func (m *matcher) pairing(read map[string]string) *Pairing {
	m.locate()
	p := &Pairing{Sources: map[string]string{}, New: m.newLayers(), Strays: m.straySeeds(), Unproven: m.unproven(read)}
	p.Misplaced = append(m.crossedSiblings(read), m.filledFromDropped(p.New, read)...)
	overrules, unique := m.beatsLoader(read), int32(len(m.pairs))
	moved := m.crossedTwins(read)
	for w, s := range m.found {
		key, source := m.sides[wanted].weights[w].key, m.sides[saved].weights[s].key
		loaded, isRead := read[key]
		moves := isRead && loaded != source
		if moves {
			moved = append(moved, w)
		}
		if m.sides[wanted].pair[w] < unique && (overrules || !moves) {
			p.Sources[key] = source
		}
	}
	for _, id := range moved {
		if w := &m.sides[wanted].weights[id]; overrules {
			p.Misplaced = append(p.Misplaced, w.key)
		} else if len(w.sites) > 0 {
			p.Unproven = append(p.Unproven, w.key)
		}
	}
	slices.Sort(p.Misplaced)
	p.Misplaced = slices.Compact(p.Misplaced)
	p.Unproven = slices.DeleteFunc(p.Unproven, func(key string) bool {
		_, isProven := slices.BinarySearch(p.Misplaced, key)
		return isProven
	})
	return p
}

// beatsLoader reports whether the pairs are the better story. Where the loader
// fills every layer, they must do so too: a layer whose tensor goes to another
// needs a counterpart of its own. If no layer moves, so does a rider, or else
// it is the riders that were put elsewhere, as a norm before its layer. Nor may a layer be added where its
// counterpart is multiplied: a flow that runs backwards has its layers in each other's places, and that shows it.
func (m *matcher) beatsLoader(read map[string]string) bool {
	ours := m.sides[wanted]
	hasTwins := m.withTwins()
	var layerMoves, layerRobbed, riderRobbed, isInverted bool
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
		if pair := ours.pair[w]; moves && pair != unpaired {
			joins := ours.firstJoin(w) + m.sides[saved].firstJoin(m.pairs[pair][saved])
			isInverted = isInverted || joins == Add+Mul || joins == Mul+Add
		}
	}
	return !layerRobbed && !isInverted && (layerMoves || !riderRobbed)
}

// withTwins marks the wanted layers whose counterpart is one of several. Those that
// read the same paired layers are twins even if their outputs go other ways, as a
// mean and a variance do when only the training graph draws a sample.
func (m *matcher) withTwins() []bool {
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
	return m.unpairedLayers().split(bySiblings)
}

// alikeSiblings groups the siblings that no name, window or activation tells apart, as far as both sides kept those.
func (m *matcher) alikeSiblings() (alike []group) {
	for _, siblings := range m.siblings() {
		telling := slices.DeleteFunc([]detail{inputNames, inputShapes, windows, scopes, updates, outputNames}, func(d detail) bool { return !siblings.keeps(d.of) })
		alike = append(alike, siblings.split(func(of *member) uint64 {
			hash := ownActivation.of(of)
			for _, d := range telling {
				hash = mix(hash, d.of(of))
			}
			return hash
		})...)
	}
	return alike
}

// crossedSiblings returns the unpaired layers that the loader fills from a like sibling, whose output is
// joined in another way. That shows even where it is open which of several equal blocks they are in.
func (m *matcher) crossedSiblings(read map[string]string) (keys []string) {
	for _, alike := range m.alikeSiblings() {
		if alike.isBalanced() && alike.keeps(joinsAfter.of) {
			for _, of := range m.readAcross(alike, joinsAfter, read) {
				keys = append(keys, m.sides[wanted].weights[of.weight].key)
			}
		}
	}
	return keys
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
