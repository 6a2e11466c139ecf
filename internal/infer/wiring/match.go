package wiring

import (
	"context"
	"slices"
)

// maxRounds bounds how often the pairs so far are used to find more. One round
// reaches through a graph of any depth, and stops only where the graphs differ.
const maxRounds = 16

// Sides is what Match compares. Its maps lead from wanted keys to saved keys.
type Sides struct {
	Wanted, Saved *Graph
	Seeds         map[string]string // what people's own names have settled; wiring never overrules them
	Read          map[string]string // what the loader reads, where the shapes agree
}

// Pairing is what the wiring shows.
type Pairing struct {
	// Sources has the saved key of each wanted weight whose place is unique on
	// both sides, and is not a seed. Their sizes may differ.
	Sources map[string]string
	// Misplaced lists the wanted weights for which the loader provably reads
	// another layer's. One that is not in Sources has twins.
	Misplaced []string
	// Unproven lists the wanted weights for which something speaks against the loader, short of a proof.
	Unproven []string
	// Strays lists the seeds whose neighbours are other layers in the two graphs, both upstream and downstream.
	Strays []string
	// New lists the wanted weights that no saved one can be.
	New []string
}

type matcher struct {
	sides    [2]*side
	pairs    [][2]int32 // the weights of each pair, on both sides
	seeds    int        // how many of the first pairs are seeds
	twins    []group    // as of the last round
	disputed []*member  // their place says one thing, and a detail another
	doubted  [][2]int32 // pairs that their surroundings did not bear out
	oneWay   bool       // the place in one direction may be enough
}

// Match pairs the weights of two graphs, in time linear in their size. It fails only if ctx ends.
func Match(ctx context.Context, in Sides) (*Pairing, error) {
	if in.Wanted == nil || in.Saved == nil {
		return &Pairing{}, nil
	}
	if in.Wanted.countRepeats() != in.Saved.countRepeats() {
		in.Wanted, in.Saved = in.Wanted.withoutRepeats(), in.Saved.withoutRepeats()
	}
	m := &matcher{sides: [2]*side{newSide(in.Wanted), newSide(in.Saved)}}
	for w := range in.Wanted.weights {
		if s, ok := m.savedFor(in.Seeds, int32(w)); ok && m.sides[saved].pair[s] == unpaired {
			m.link(int32(w), s)
		}
	}
	m.seeds = len(m.pairs)
	// A pair whose neighbours disagree both upstream and downstream has misled the search, so it runs again without that pair.
	m.grow(ctx)
	if len(m.dropPairs(isStray)) > 0 {
		m.grow(ctx)
	}
	m.dropDisputed()
	m.doubted = append(m.dropPairs(isCutOff), m.dropPairs(isDoubtful)...)
	m.pairRiders()
	pairing := m.pairing(in.Read)
	return pairing, ctx.Err()
}

// savedFor looks a wanted weight up in a map of keys.
func (m *matcher) savedFor(keys map[string]string, w int32) (int32, bool) {
	key, mapped := keys[m.sides[wanted].weights[w].key]
	s, ok := m.sides[saved].byKey[key]
	return s, mapped && ok
}

func (m *matcher) link(w, s int32) {
	m.sides[wanted].pair[w], m.sides[saved].pair[s] = int32(len(m.pairs)), int32(len(m.pairs))
	m.pairs = append(m.pairs, [2]int32{w, s})
}

// found yields the pairs that are not seeds, and have not been dropped.
func (m *matcher) found(yield func(w, s int32) bool) {
	for id := m.seeds; id < len(m.pairs); id++ {
		if pair := m.pairs[id]; m.sides[wanted].pair[pair[wanted]] == int32(id) && !yield(pair[wanted], pair[saved]) {
			return
		}
	}
}

func (m *matcher) locate() {
	m.sides[wanted].locate()
	m.sides[saved].locate()
}

// grow pairs layers until nothing more is unique. It relies on one direction
// alone only when both together give nothing new.
func (m *matcher) grow(ctx context.Context) {
	m.oneWay = false
	for round := 0; round < maxRounds && ctx.Err() == nil; round++ {
		count := len(m.pairs)
		m.twins = nil
		m.locate()
		for _, g := range m.openLayers().split(m.kindOf) {
			m.noteMovedShapes(g)
			m.refine(g)
		}
		stuck := len(m.pairs) == count
		if stuck && m.oneWay {
			return
		}
		m.oneWay = stuck
	}
}

func (m *matcher) openLayers() group {
	return slices.DeleteFunc(m.unpairedLayers(), func(of *member) bool { return m.sides[of.side].barred[of.weight] })
}

func (m *matcher) unpairedLayers() group {
	return slices.DeleteFunc(m.layers(), func(of *member) bool { return m.sides[of.side].pair[of.weight] != unpaired })
}

func (m *matcher) layers() (all group) {
	for i, s := range m.sides {
		for id := range s.weights {
			if w := &s.weights[id]; len(w.sites) > 0 {
				all = append(all, &member{i, int32(id), hashNumbers(w.shape), s.placeOf(int32(id)), &s.details[id]})
			}
		}
	}
	return all
}

func (m *matcher) kindOf(of *member) uint64 {
	s := m.sides[of.side]
	w := &s.weights[of.weight]
	var ops set
	for _, site := range w.sites {
		ops = ops.union(setOf(hashText(s.vertices[site].op)))
	}
	return mix(ops.hash(), w.role)
}

func byShape(m *member) uint64      { return m.shape }
func byUp(m *member) uint64         { return m.place.up }
func byDown(m *member) uint64       { return m.place.down }
func bySizedUp(m *member) uint64    { return m.place.sizedUp }
func bySizedDown(m *member) uint64  { return m.place.sizedDown }
func byPlace(m *member) uint64      { return mix(m.place.up, m.place.down) }
func byContext(m *member) uint64    { return mix(m.place.up, m.place.context) }
func byNeighbours(m *member) uint64 { return mix(m.place.above.hash(), m.place.below.hash()) }
func bySiblings(m *member) uint64   { return mix(m.shape, m.place.up) }
func byOutputs(m *member) uint64    { return m.place.outputs }

func (d detail) of(m *member) uint64 { return m.details[d] }

// refine splits a group as far as it can, and pairs what is then alone on both sides.
func (m *matcher) refine(g group) {
	switch {
	case g.isOneSided():
	case len(g) == 2:
		if g.agreesOn(byShape) || g.agreesOn(byPlace) {
			m.link(g[wanted].weight, g[saved].weight)
		}
	default:
		parts := m.divide(g)
		if len(parts) == 1 {
			if g.isBalanced() && g.agreesOn(byPlace) {
				m.twins = append(m.twins, g)
			}
			return
		}
		m.noteDisputes(g, parts)
		for _, part := range parts {
			m.refine(part)
		}
	}
}

// divide splits a group by the best evidence that tells any of its members apart.
func (m *matcher) divide(g group) []group {
	features := []feature{byShape, byPlace, byContext, byNeighbours}
	// Where one of a row of equal layers was added, counting from either end gives another answer.
	balanced := g.isBalanced()
	if balanced && m.oneWay {
		features = append(features, bySizedUp, bySizedDown)
	}
	parts := g.splitByShared(features)
	features = []feature{inputNames.of, inputShapes.of, windows.of}
	switch {
	case balanced && (g.agreesOn(byUp) || g.agreesOn(byDown)):
		for d := scopes; d < joinsAfter; d++ {
			features = append(features, d.of)
		}
		features = append(features, byOutputs)
	case g.agreesOn(byUp) && !slices.ContainsFunc(g, func(of *member) bool { return of.place.below != g[0].place.below || of.place.below == set{} }):
		features = append(features, marksAfter.of) // one of several branches between the same layers was dropped
	}
	for _, f := range features {
		if len(parts) == 1 && g.keeps(f) {
			parts = g.split(f)
		}
	}
	return parts
}

// noteDisputes finds the parts of a group that a detail would have formed otherwise.
func (m *matcher) noteDisputes(whole group, parts []group) {
	for d := range marksToOutputs {
		if !whole.isBalanced() || !whole.keeps(d.of) {
			continue
		}
		for _, part := range parts {
			if part.isBalanced() && !part.keeps(d.of) {
				m.disputed = append(m.disputed, part...)
			}
		}
	}
}

// noteMovedShapes finds the layers whose shape is unique, and whose place another has taken.
func (m *matcher) noteMovedShapes(g group) {
	taken := map[uint64]bool{}
	for _, part := range g.split(byPlace) {
		taken[byPlace(part[0])] = !part.isOneSided()
	}
	for _, part := range g.split(byShape) {
		if len(part) == 2 && part.isBalanced() && !part.agreesOn(byPlace) && taken[byPlace(part[wanted])] && taken[byPlace(part[saved])] {
			m.disputed = append(m.disputed, part...)
		}
	}
}
