package wiring

import "slices"

// pairRiders pairs the biases, scales and the like that do the same thing in the same place.
func (m *matcher) pairRiders() {
	m.locate()
	var open group
	for i, s := range m.sides {
		open = append(open, s.openRiders(i)...)
	}
	// A scale and a sum make a layer in another spelling, so such a layer is as likely a counterpart as any scale.
	isLayerShape := m.unpairedLayers().shapes()
	open = slices.DeleteFunc(open, func(of *member) bool {
		w := &m.sides[of.side].weights[of.weight]
		return m.sides[of.side].isScale(w) && isLayerShape[hashNumbers(w.shape)]
	})
	for _, g := range open.split(byPlace) {
		m.refineRiders(g, func(of *member) uint64 { return of.place.context }, bySizedUp)
	}
}

// refineRiders pairs the riders of one place, as far as the features tell them apart.
func (m *matcher) refineRiders(g group, features ...feature) {
	switch {
	case !g.isBalanced():
	case len(g) == 2:
		m.link(g[wanted].weight, g[saved].weight)
	case len(features) > 0 && !g.keeps(features[0]):
		m.refineRiders(g, features[1:]...)
	case len(features) > 0:
		for _, part := range g.split(features[0]) {
			m.refineRiders(part, features[1:]...)
		}
	}
}

// openRiders returns the unpaired riders beside paired layers. As its place,
// each has its role and vertex upstream, the nearest pairs downstream, and its
// position among the riders for a context. What its vertex reads tells the uses of a shared layer apart.
func (s *side) openRiders(side int) group {
	below := make([]set, len(s.riders))
	for id := range s.vertices {
		for e := range s.vertices[id].edges {
			if p := &s.places[id]; e.rider != noRider {
				below[e.rider] = below[e.rider].union(p.nearest(p.below))
			}
		}
	}
	var open group
	for id, r := range slices.Backward(s.riders) {
		if r.before != noRider {
			below[r.before] = below[r.before].union(below[id])
		}
		w, on := &s.weights[r.weight], &s.places[r.vertex]
		anchored := on.paired || !s.vertices[r.vertex].isLayer() && on.above.union(below[id]) != set{}
		if anchored && len(w.sites) == 0 && s.pair[r.weight] == unpaired {
			up := mix(hashText(r.role), uint64(min(len(w.shape), 1)), on.asSource())
			open = append(open, &member{side: side, weight: r.weight, place: place{up: up, down: below[id].hash(), context: uint64(r.depth), sizedUp: on.sizedUp}})
		}
	}
	return open
}
