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

func (m *matcher) suspects(read map[string]string) (suspects group) {
	m.locate()
	for _, siblings := range m.siblings() {
		if m.readsAcross(siblings, ownActivation, read) || m.readsAcross(siblings, joinsAfter, read) {
			suspects = append(suspects, siblings.on(wanted)...)
		}
	}
	for _, twins := range m.twins {
		suspects = append(suspects, twins.editedApart(ownActivation)...)
	}
	return suspects
}

// readsAcross reports whether the loader fills a layer from its sibling, though a detail that both sides kept sets them apart.
func (m *matcher) readsAcross(siblings group, d detail, read map[string]string) bool {
	values := map[int32]uint64{}
	for _, of := range siblings.on(saved) {
		values[of.weight] = d.of(of)
	}
	return slices.ContainsFunc(siblings.split(d.of), func(part group) bool {
		return part.isBalanced() && slices.ContainsFunc(part.on(wanted), func(of *member) bool {
			s, isRead := m.savedFor(read, of.weight)
			value, isSibling := values[s]
			return isRead && isSibling && value != d.of(of)
		})
	})
}

// editedApart returns the wanted twins that an edit has made unlike, as when one of two equal branches got
// another activation. It then matters which is which, and only the loader's numbers say so.
func (g group) editedApart(d detail) (edited group) {
	for _, part := range g.split(d.of) {
		if !part.isBalanced() {
			edited = append(edited, part.on(wanted)...)
		}
	}
	if edited.agreesOn(d.of) {
		return nil
	}
	return edited
}
