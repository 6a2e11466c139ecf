package match

import (
	"slices"

	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/names"
)

// byNames pairs what has the same name at the same place.
func byNames(m *matcher) {
	m.adopt(m.walk(m.wanted.Root(), m.saved.Root(), reason{shares: len(m.in.Renames) > 0}))
}

// reading is all that follows from names, if two scopes are the same. Making one changes nothing.
type reading struct {
	*matcher
	candidates                  []*Candidate
	paired                      []region // scopes with others inside, the innermost first
	wantedSurplus, savedSurplus []*layer.Scope
	doubted                     []*layer.Scope // wanted
}

func (m *matcher) walk(wanted, saved *layer.Scope, r reason) *reading {
	g := &reading{matcher: m}
	g.scopes(wanted, saved, r)
	return g
}

func (m *matcher) adopt(g *reading) {
	for _, c := range g.candidates {
		m.propose(*c)
	}
	for _, r := range g.paired {
		if r.wanted.Name.Stem == r.saved.Name.Stem {
			m.wanted.inPlace[r.wanted.Index], m.saved.inPlace[r.saved.Index] = true, true
		}
		if m.wanted.hasOpen(r.wanted) {
			m.regions = append(m.regions, r)
		}
	}
	for _, scope := range g.wantedSurplus {
		m.wanted.surplus[scope.Index] = true
	}
	for _, scope := range g.doubted {
		m.wanted.doubted[scope.Index] = true
	}
	for _, scope := range g.savedSurplus {
		m.saved.surplus[scope.Index] = true
	}
}

func (g *reading) scopes(wanted, saved *layer.Scope, r reason) {
	if !g.wanted.hasOpen(wanted) {
		return
	}
	if w, s := wanted.Layer, saved.Layer; w != nil && s != nil && g.wanted.isOpen(w) && rolesMeet(w, s) {
		own := r
		if own.For == 0 {
			own.For = Name // the root's own variables
		}
		g.candidates = append(g.candidates, &Candidate{Wanted: w, Saved: s, reason: own})
	}
	if len(wanted.Children)+len(saved.Children) == 0 || g.ctx.Err() != nil {
		return
	}
	g.children(wanted, saved, r)
	if r.For == 0 || r.settled() {
		g.paired = append(g.paired, region{wanted, saved, r})
	}
}

// children pairs families of one stem. Those that a library numbered are
// weighed together, since a change that shows in one may hide in another.
func (g *reading) children(wanted, saved *layer.Scope, r reason) {
	var sequences []*sequence
	var strangers []layer.Family
	own := r
	r.regroups = false
	for w := range wanted.Families() {
		s := saved.Family(w[0].Name.Stem)
		if len(s) == 0 {
			strangers = append(strangers, w)
			continue
		}
		isOnlyOne := len(w) == 1 && len(s) == 1 && w[0].Name.Numbers == s[0].Name.Numbers
		if isOnlyOne && wanted.Parent != nil && saved.Parent != nil && (!own.regroups || w[0].Signature == s[0].Signature) {
			g.scopes(w[0], s[0], r.and(nameEvidence(w[0], s[0]))) // the scope names its only dense layer
			continue
		}
		wantedChosen, wantedAutomatic := splitAutomatic(w)
		savedChosen, savedAutomatic := splitAutomatic(s)
		if len(wantedChosen) > 0 && len(savedChosen) > 0 {
			g.chosenFamilies(wantedChosen, savedChosen, r)
		}
		if len(wantedAutomatic) > 0 && len(savedAutomatic) > 0 {
			sequences = append(sequences, g.compareSequences(wantedAutomatic, savedAutomatic))
		}
	}
	g.automaticFamilies(sequences, own)
	if len(strangers) > 0 {
		g.renamedFamilies(strangers, familiesWithout(saved, wanted), r)
	}
}

// familiesWithout returns the scope's families whose stem the other scope lacks.
func familiesWithout(scope, other *layer.Scope) (families []layer.Family) {
	for f := range scope.Families() {
		if len(other.Family(f[0].Name.Stem)) == 0 {
			families = append(families, f)
		}
	}
	return families
}

func nameEvidence(wanted, saved *layer.Scope) Evidence {
	if wanted.Name.Text == saved.Name.Text {
		return Name
	}
	return Convention
}

// splitAutomatic separates the names that a person chose from those that a
// library gave. The names block, block_1, block_2 are a library's, whatever the
// word. So are the places in a list, unless a loop filled it with equal blocks.
func splitAutomatic(f layer.Family) (chosen, automatic layer.Family) {
	if first := f[0]; first.Name.IsIndex() {
		if slices.ContainsFunc(f, func(s *layer.Scope) bool { return s.Signature != first.Signature }) {
			return nil, f
		}
		return f, nil
	}
	base := ""
	if len(f) > 1 && f[0].Name.Numbers == "" && f[1].Name.Text == f[0].Name.Text+"_1" {
		base = f[0].Name.Text
	}
	for _, member := range f {
		if own, _ := names.CutSuffix(member.Name.Text); member.Name.Automatic || own == base {
			automatic = append(automatic, member)
		} else {
			chosen = append(chosen, member)
		}
	}
	return chosen, automatic
}

// counterpart returns the saved variable that has a wanted one's role. Two
// matrices, such as a kernel and a table, are their layers' counterparts anyway.
func counterpart(v *layer.Variable, saved *layer.Layer) *layer.Variable {
	if source := saved.Find(v.Role); source != nil {
		return source
	}
	main := saved.Main()
	if v == v.Layer.Main() && v.Layer.Find(main.Role) == nil && v.Layer.Kind == saved.Kind && saved.Kind != layer.Norm {
		return main
	}
	return nil
}

func rolesMeet(wanted, saved *layer.Layer) bool {
	if wanted.Kind == layer.Recurrent {
		if _, _, isCell := cellSizes(saved); isCell {
			return false // its kernel is two of the wanted ones
		}
	}
	if a, b := wanted.Gates(), saved.Gates(); a != b && min(a, b) > 0 {
		return false // a GRU is no LSTM of another size
	}
	return slices.ContainsFunc(wanted.Variables, func(v *layer.Variable) bool { return counterpart(v, saved) != nil })
}
