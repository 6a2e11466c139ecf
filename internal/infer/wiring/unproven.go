package wiring

import "slices"

// unprovenTwins returns the twins that were edited apart, as when one of two equal branches got
// another activation. It then matters which is which, and only the loader's numbers say so.
func (m *matcher) unprovenTwins(read map[string]string) (keys []string) {
	ours := m.sides[wanted]
	isUnproven := make([]bool, len(ours.vertices))
	for _, twins := range m.twins {
		for _, d := range []detail{ownActivation, windows} {
			for _, twin := range m.editedApart(twins, d, read) {
				for _, site := range ours.weights[twin.weight].sites {
					isUnproven[site] = true
				}
			}
		}
	}
	ours.spreadAlongBranches(isUnproven)
	isTwin := make([]bool, len(ours.vertices))
	for _, twins := range m.twins {
		for _, twin := range twins.on(wanted) {
			for _, site := range ours.weights[twin.weight].sites {
				isTwin[site] = true
			}
		}
	}
	for i := range ours.weights {
		if w := &ours.weights[i]; slices.ContainsFunc(ours.verticesOf(w), func(id int32) bool { return isTwin[id] && isUnproven[id] }) {
			keys = append(keys, w.key)
		}
	}
	return keys
}

// editedApart returns the wanted twins that a detail sets apart without bearing the loader out.
// A value of it that both sides show equally often was kept, and the others were edited.
func (m *matcher) editedApart(twins group, d detail, read map[string]string) (apart group) {
	var edited group
	for _, part := range twins.split(d.of) {
		if !part.isBalanced() {
			edited = append(edited, part.on(wanted)...)
			continue
		}
		isAlike := map[int32]bool{}
		for _, twin := range part.on(saved) {
			isAlike[twin.weight] = true
		}
		if slices.ContainsFunc(part.on(wanted), func(twin *member) bool {
			s, isRead := m.savedFor(read, twin.weight)
			return isRead && !isAlike[s]
		}) {
			return twins.on(wanted)
		}
	}
	if edited.agreesOn(d.of) {
		return nil
	}
	return edited
}
