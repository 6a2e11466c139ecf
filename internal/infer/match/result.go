package match

import (
	"slices"

	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/names"
)

// links returns the sources of each of the layer's variables that has any.
func (c *Candidate) links() []Link { return c.appendLinks(nil) }

func (c *Candidate) appendLinks(links []Link) []Link {
	if c.Saved == nil {
		return append(links, c.Links...)
	}
	for _, v := range c.Wanted.Variables {
		if source := counterpart(v, c.Saved); source != nil {
			at := slices.Index(c.Saved.Variables, source)
			links = append(links, Link{Wanted: v, Saved: c.Saved.Variables[at : at+1]})
		}
	}
	return links
}

// result turns the accepted candidates into an answer for each variable and entry.
func (m *matcher) result() *Result {
	r := &Result{
		Wanted: wrap(m.wanted.Variables), Saved: wrap(m.saved.Variables), SavedRoles: m.saved.Roles,
		SavedOwner: make([]*Variable, len(m.saved.Entries)),
		Unrelated:  m.unrelated(), Rebuilt: m.rebuilt, Partial: m.in.Partial, Suspects: m.suspects(),
	}
	for j, owner := range m.saved.Owners {
		if owner != nil {
			r.SavedOwner[j] = r.Saved[owner.Index]
		}
	}
	if !r.Unrelated {
		m.assignSources(r)
		m.assignStrays(r)
		settleForms(r.Wanted)
		m.groundAbsences(r)
	}
	for _, v := range r.Wanted {
		// A shape of another rank speaks against any source but the user's, or one under just the same key.
		if v.Form == Incompatible && v.grounds.For&Pinned == 0 && v.grounds.For != Name {
			v.grounds.Against |= Shape
		}
		v.Confidence = judge(v.grounds)
	}
	r.Pairs = m.follow(r)
	m.pairOptimizers(r)
	return r
}

func wrap(variables []*layer.Variable) []*Variable {
	all, pointers := make([]Variable, len(variables)), make([]*Variable, len(variables))
	for i, v := range variables {
		all[i].Variable, pointers[i] = v, &all[i]
	}
	return pointers
}

func (m *matcher) assignSources(r *Result) {
	choices, isGiven := map[*doubt]*Choice{nil: nil}, m.settledSources()
	var links []Link
	for _, c := range m.accepted {
		if c == nil {
			continue
		}
		if _, known := choices[c.doubt]; !known {
			// The first is the source itself, so it stays.
			rivals := slices.DeleteFunc(slices.Clone(c.doubt.saved), func(s *layer.Scope) bool {
				return s != c.doubt.saved[0] && s.Layer != nil && len(s.Children) == 0 && isGiven[s.Layer.Index]
			})
			choices[c.doubt] = newChoice(c.doubt.wanted, rivals, (*layer.Scope).Label)
		}
		links = c.appendLinks(links[:0])
		for _, link := range links {
			if m.pins.variables[link.Wanted] == nil {
				r.assign(link, c.Grounds, choices[c.doubt])
			}
		}
	}
	for wanted, saved := range m.pins.variables {
		r.assign(Link{Wanted: wanted, Saved: []*layer.Variable{saved}}, Grounds{For: Pinned}, nil)
	}
}

// settledSources marks the saved layers that are some layer's source beyond doubt.
func (m *matcher) settledSources() []bool {
	settled := make([]bool, len(m.saved.Layers))
	for _, c := range m.accepted {
		if c != nil && c.settled() {
			c.eachSavedLayer(func(l *layer.Layer) { settled[l.Index] = true })
		}
	}
	return settled
}

func (r *Result) assign(link Link, grounds Grounds, choice *Choice) {
	v := r.Wanted[link.Wanted.Index]
	v.Used, v.grounds, v.Choice, v.Form, v.Axis, v.offset = true, grounds, choice, link.Form, link.Axis, link.Offset
	for _, source := range link.Saved {
		v.Sources, r.Saved[source.Index].Used = append(v.Sources, r.Saved[source.Index]), true
	}
	if source := link.Saved[0]; grounds.For == Name && link.Form == Same && !sameLastName(v.Path, source.Path) {
		v.grounds.For = Convention
	}
	if link.Candidates != nil && !grounds.settled() {
		v.Choice = newChoice(link.Wanted, link.Candidates, pathOf)
	}
}

func pathOf(v *layer.Variable) string { return v.Path }

func sameLastName(a, b string) bool {
	_, a = names.CutLast(a)
	_, b = names.CutLast(b)
	return a == b
}

// newChoice returns nil if the only candidate has the wanted name, since a rename would then say nothing.
func newChoice[T any](wanted T, saved []T, label func(T) string) *Choice {
	choice := &Choice{Wanted: label(wanted)}
	for _, candidate := range saved[:min(len(saved), maxCandidates)] {
		if name := label(candidate); name != choice.Wanted {
			choice.Candidates = append(choice.Candidates, name)
		}
	}
	if len(choice.Candidates) == 0 {
		return nil
	}
	return choice
}

// unrelated reports whether so little agrees that the pairs found are chance.
func (m *matcher) unrelated() bool {
	const enoughMatrices, oneIn = 4, 4 // that fit, or of the layers that agree
	if len(m.in.Renames) > 0 || m.in.Partial || len(m.wanted.Layers) == 0 || len(m.saved.Layers) == 0 {
		return false
	}
	agreeing, fittingMatrices := 0, 0
	for _, c := range m.accepted {
		if c != nil && (c.Saved != nil || c.Links != nil) {
			agreeing += btoi(c.For.identifies() || c.fits() || takeTheSame(c.Wanted, c.Saved))
			fittingMatrices += btoi(c.fits() && c.Wanted.Kind == layer.Matrix)
		}
	}
	return oneIn*agreeing < min(len(m.wanted.Layers), len(m.saved.Layers)) && fittingMatrices < enoughMatrices
}
