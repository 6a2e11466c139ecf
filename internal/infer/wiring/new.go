package wiring

import "slices"

// newLayers returns the wanted weights that no saved one can be: each unpaired
// saved layer has other neighbours than theirs, both upstream and downstream.
func (m *matcher) newLayers() (keys []string) {
	ours, theirs := m.sides[wanted], m.sides[saved]
	above, below := map[uint32]bool{}, map[uint32]bool{}
	for id := range theirs.vertices {
		if p := &theirs.places[id]; theirs.isUnpairedLayer(int32(id)) {
			for _, member := range p.above.members() {
				above[member] = true
			}
			for _, member := range p.below.members() {
				below[member] = true
			}
		}
	}
	mayBeOld := func(id int32) bool {
		p := &ours.places[id]
		return !ours.isUnpairedLayer(id) || p.above.union(p.below) == set{} ||
			slices.ContainsFunc(p.above.members(), func(member uint32) bool { return above[member] }) ||
			slices.ContainsFunc(p.below.members(), func(member uint32) bool { return below[member] })
	}
	wasScale := map[uint64]bool{} // by shape; a scale and a sum make a layer in another spelling
	for id := range theirs.weights {
		if w := &theirs.weights[id]; theirs.isScale(w) && theirs.pair[id] == unpaired {
			wasScale[hashNumbers(w.shape)] = true
		}
	}
	for id := range ours.weights {
		w := &ours.weights[id]
		if vertices := ours.verticesOf(w); len(vertices) > 0 && !slices.ContainsFunc(vertices, mayBeOld) && (len(w.sites) == 0 || !wasScale[hashNumbers(w.shape)]) {
			keys = append(keys, w.key)
		}
	}
	return keys
}

// filledFromDropped returns those of the new weights that the loader fills from a layer which the model no longer has.
func (m *matcher) filledFromDropped(newKeys []string, read map[string]string) (keys []string) {
	theirs := m.sides[saved]
	for _, key := range newKeys {
		if s, isRead := m.savedFor(read, m.sides[wanted].byKey[key]); isRead && slices.ContainsFunc(theirs.verticesOf(&theirs.weights[s]), theirs.isUnpairedLayer) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (s *side) isUnpairedLayer(id int32) bool {
	return s.vertices[id].isLayer() && !s.places[id].paired
}

func (g *Graph) isScale(w *weight) bool {
	return len(w.sites) == 0 && w.rider != noRider && g.riders[w.rider].role == "scale"
}
