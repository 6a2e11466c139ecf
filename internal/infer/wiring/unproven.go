package wiring

import "slices"

// unproven returns the wanted weights whose place speaks against the loader, though no other source is proven.
func (m *matcher) unproven(read map[string]string) (keys []string) {
	ours := m.sides[wanted]
	isUnproven := make([]bool, len(ours.vertices))
	for _, of := range m.suspects(read) {
		for _, site := range ours.weights[of.weight].sites {
			isUnproven[site] = true
		}
	}
	ours.spreadAlongBranches(isUnproven)
	for i := range ours.weights {
		if w := &ours.weights[i]; slices.ContainsFunc(ours.verticesOf(w), func(id int32) bool { return isUnproven[id] && !ours.places[id].paired }) {
			keys = append(keys, w.key)
		}
	}
	return keys
}

// suspects are siblings that cross an activation or a join, twins that were edited apart, and layers whose best pair was dropped.
func (m *matcher) suspects(read map[string]string) (suspects group) {
	ours := m.sides[wanted]
	for _, siblings := range m.siblings() {
		if len(m.readAcross(siblings, ownActivation, read)) > 0 {
			suspects = append(suspects, siblings.on(wanted)...)
		}
	}
	for _, alike := range m.alikeSiblings() {
		if len(m.readAcross(alike, nextJoins, read))+len(m.readAcross(alike, joinsAfter, read)) > 0 {
			suspects = append(suspects, alike.on(wanted)...)
		}
	}
	for _, twins := range m.twins {
		if ours.vertices[ours.weights[twins[0].weight].sites[0]].inner { // a head often gets its activation only for serving
			suspects = append(suspects, twins.editedApart()...)
		}
	}
	likelier := map[int32]int32{}
	for _, pair := range m.doubted {
		likelier[pair[wanted]] = pair[saved]
	}
	for _, of := range m.unpairedLayers().on(wanted) {
		s, isRead := m.savedFor(read, of.weight)
		if !isRead {
			continue
		}
		other, hasOther := likelier[of.weight]
		source := m.sides[saved].placeOf(s)
		hasMoved := ours.barred[of.weight] && len(m.sides[saved].weights[s].sites) > 0 &&
			of.place.justAbove != source.justAbove && of.place.justBelow != source.justBelow
		if hasMoved || hasOther && other != s {
			suspects = append(suspects, of)
		}
	}
	return suspects
}

// readAcross returns the layers that the loader fills from a sibling, though a detail that both sides kept sets the two apart.
func (m *matcher) readAcross(siblings group, d detail, read map[string]string) (crossed group) {
	values := map[int32]uint64{}
	for _, of := range siblings.on(saved) {
		values[of.weight] = d.of(of)
	}
	for _, part := range siblings.split(d.of) {
		if part.isBalanced() {
			crossed = append(crossed, slices.DeleteFunc(part.on(wanted), func(of *member) bool {
				s, isRead := m.savedFor(read, of.weight)
				value, isSibling := values[s]
				return !isRead || !isSibling || value == d.of(of)
			})...)
		}
	}
	return crossed
}

// editedApart returns the wanted twins that an edit has made unlike, as when one of two equal branches got
// another activation. It then matters which is which, and only the loader's numbers say so.
func (g group) editedApart() (edited group) {
	for _, part := range g.split(ownActivation.of) {
		if !part.isBalanced() {
			edited = append(edited, part.on(wanted)...)
		}
	}
	if edited.agreesOn(ownActivation.of) {
		return nil
	}
	return edited
}
