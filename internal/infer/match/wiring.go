package match

import (
	"slices"
	"strings"
	"sync"

	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/names"
	"github.com/tfreconcile/tfreconcile/internal/infer/wiring"
)

// Graphs returns the wiring of the two sides, or nil for a side that shows none. It reads them only once.
type Graphs func() (wanted, saved *wiring.Graph)

// Contrast shows how the wiring tells a wanted layer from the saved one that the loader reads for it.
type Contrast struct {
	Wanted, Saved         *layer.Layer
	WantedDoes, SavedDoes string // such as "feeds the softmax's keys"; empty if only their places differ
}

// wired is the working state of byWiring.
type wired struct {
	*matcher
	sides                   wiring.Sides
	wantedOf, savedOf       map[string]*layer.Variable // by key
	wantedNames, savedNames []uint64                   // for each layer, its chosen name
	byShape                 []bool                     // for each wanted layer: it is named only in that no other has its shape
	named                   []bool                     // for each wanted layer: its source is beyond the wiring's say
}

// readAhead reads the graphs while the other steps run, if twins have numbers for names.
func (m *matcher) readAhead() *sync.WaitGroup {
	var reading sync.WaitGroup
	if m.in.Graphs != nil && !m.in.Partial && slices.ContainsFunc(m.wanted.Layers, func(l *layer.Layer) bool {
		return l.Scope.Name.Automatic && l.Scope.Name.Numbers != "" && m.wanted.twins[l.Signature] > 1 && m.wanted.ownName(l) == ""
	}) {
		m.readsAhead = true
		reading.Go(func() { m.in.Graphs() })
	}
	return &reading
}

// byWiring holds what the other steps found against the two graphs. It outranks
// a number or a shape, and never a name that a person chose. The graphs are not
// even read where such names have settled everything.
func byWiring(m *matcher) {
	if m.in.Graphs == nil || m.in.Partial || m.rebuilt {
		return
	}
	if m.readsAhead && !m.hasGraphs() {
		return
	}
	w := &wired{matcher: m, wantedNames: m.wanted.chosenNames(), savedNames: m.saved.chosenNames()}
	if !w.findNamed() || !m.hasGraphs() {
		return
	}
	w.sides.Wanted, w.sides.Saved = m.in.Graphs()
	w.wantedOf, w.savedOf = m.wanted.byKey(), m.saved.byKey()
	pairing := w.compare()
	if w.reopen(pairing.Strays) {
		pairing = w.compare()
	}
	if w.crossesNames(pairing) { // a person rewired the model on purpose
		for i, c := range m.accepted {
			w.named[i] = w.named[i] || c != nil && c.settled()
		}
		pairing = w.compare()
	}
	w.apply(pairing)
	w.noteMisread(pairing.Misplaced)
}

func (m *matcher) hasGraphs() bool {
	wanted, saved := m.in.Graphs()
	return wanted != nil && saved != nil
}

// chosenNames hashes, for each layer, the part of its path that a person chose.
// The numbers of tower, tower_1 and so on are a library's.
func (s *side) chosenNames() []uint64 {
	isRepeated := map[string]bool{} // for each path that ends in _1: the same without it is there too
	for _, scope := range s.Scopes {
		if base, ok := strings.CutSuffix(scope.Path, "_1"); ok {
			isRepeated[base] = false
		}
	}
	for _, scope := range s.Scopes {
		if _, ok := isRepeated[scope.Path]; ok {
			isRepeated[scope.Path] = true
		}
	}
	byScope := make([]uint64, len(s.Scopes))
	isObjectBased := layer.IsObjectBased(s.Entries)
	for _, scope := range s.Scopes[1:] {
		text := scope.Name.Text
		if base, _ := names.CutSuffix(scope.Path); base != scope.Path && isRepeated[base] {
			text, _ = names.CutSuffix(text)
		}
		if byScope[scope.Index] = byScope[scope.Parent.Index]; !scope.Name.Automatic && (!scope.Name.IsIndex() || !isObjectBased) {
			byScope[scope.Index] = layer.Mix(byScope[scope.Index], layer.Hash(text))
		}
	}
	chosen := make([]uint64, len(s.Layers))
	for i, l := range s.Layers {
		chosen[i] = byScope[l.Scope.Index]
	}
	return chosen
}

// findNamed marks the wanted layers that names have settled, and reports whether the wiring has anything to judge.
func (w *wired) findNamed() bool {
	byOwnName := w.saved.layersByOwnName()
	wantedTwins, savedTwins := twinsByName(w.wanted.Layers, w.wantedNames), twinsByName(w.saved.Layers, w.savedNames)
	w.named, w.byShape = make([]bool, len(w.accepted)), make([]bool, len(w.accepted))
	for i, c := range w.accepted {
		if c == nil {
			continue
		}
		source, form := c.Saved, Same
		if len(c.Links) > 0 {
			source, form = c.Links[0].Saved[0].Layer, c.Links[0].Form
		}
		if source != nil {
			isAlone := c.For&Shape == 0 && wantedTwins[twinKey(c.Wanted, w.wantedNames)] == 1 && savedTwins[twinKey(source, w.savedNames)] == 1
			if isUnnamed(c.Wanted, c.Wanted.Scope.Parent) != isUnnamed(source, source.Scope.Parent) {
				isAlone = isAlone && w.isUnique(c.Wanted.Scope) // one side's name says nothing of the other's layer
			}
			isPinned := c.For&Pinned != 0 && !c.numbered
			hasName := isPinned || byOwnName[w.wanted.ownName(c.Wanted)] == source
			w.named[i] = form != Same || c.settled() && (isAlone || hasName)
			w.byShape[i] = w.named[i] && form == Same && !hasName && c.numbered && c.For&Pinned == 0 && c.Wanted.Scope.Name.Automatic
		}
	}
	return slices.Contains(w.byShape, true) || slices.Contains(w.named, false) && slices.Contains(w.namedSources(), false)
}

// reopen takes the keys' layers off the named ones, if only a shape had put them there. It reports whether there were any.
func (w *wired) reopen(keys []string) (reopened bool) {
	for i, isMarked := range w.layersOf(keys) {
		if isMarked && w.byShape[i] {
			w.named[i], reopened = false, true
		}
	}
	return reopened
}

func twinKey(l *layer.Layer, chosen []uint64) uint64 { return layer.Mix(chosen[l.Index], l.Signature) }

// twinsByName counts the layers that differ only in numbers that a library gave.
func twinsByName(layers []*layer.Layer, chosen []uint64) map[uint64]int {
	twins := make(map[uint64]int, len(layers))
	for _, l := range layers {
		twins[twinKey(l, chosen)]++
	}
	return twins
}

func (s *side) keyOf(v *layer.Variable) string { return s.Entries[v.Value()].Key }

// byKey maps the key that a graph knows each variable by. For a table in shards, that is the first.
func (s *side) byKey() map[string]*layer.Variable {
	variables := make(map[string]*layer.Variable, len(s.Variables))
	for _, v := range s.Variables {
		variables[s.keyOf(v)] = v
	}
	return variables
}

// compare pairs the graphs. What other steps have settled stands in for the
// loader, so that a model in a new scope is held to the same test.
func (w *wired) compare() *wiring.Pairing {
	w.sides.Seeds, w.sides.Read = map[string]string{}, map[string]string{}
	for i, c := range w.accepted {
		if c == nil || !c.settled() {
			continue
		}
		for _, link := range c.links() {
			wanted, saved := link.Wanted.Pieces(), link.Saved[0].Pieces()
			for k := range min(len(wanted), len(saved)) {
				key, source := w.wanted.keyOf(wanted[k]), w.saved.keyOf(saved[k])
				if w.sides.Read[key] = source; w.named[i] && link.Form == Same {
					w.sides.Seeds[key] = source
				}
			}
		}
	}
	for wanted, saved := range w.pins.variables {
		w.sides.Seeds[w.wanted.keyOf(wanted)] = w.saved.keyOf(saved)
	}
	pairing, err := wiring.Match(w.ctx, w.sides)
	if err != nil {
		return &wiring.Pairing{} // the run ends with the context's error
	}
	return pairing
}

// crossesNames reports whether the wiring would take a layer out of a scope that
// a person named on both sides. A name on the saved side alone does not object.
func (w *wired) crossesNames(pairing *wiring.Pairing) bool {
	holders := map[*layer.Variable]*layer.Variable{} // by saved variable
	for key, source := range w.sides.Read {
		holders[w.savedOf[source]] = w.wantedOf[key]
	}
	return slices.ContainsFunc(pairing.Misplaced, func(key string) bool {
		v, before, after := w.wantedOf[key], w.savedOf[w.sides.Read[key]], w.savedOf[pairing.Sources[key]]
		if v == nil || before == nil || after == nil || w.accepted[v.Layer.Index].For&Shape != 0 {
			return false
		}
		name, savedName, holder := w.wantedNames[v.Layer.Index], w.savedNames[before.Layer.Index], holders[after]
		return savedName != w.savedNames[after.Layer.Index] && (name == savedName || holder != nil && name != w.wantedNames[holder.Layer.Index])
	})
}

// apply puts the wiring's sources in place of weaker ones, and takes back what they contradict.
func (w *wired) apply(pairing *wiring.Pairing) {
	found := w.candidates(pairing.Sources)
	isFound, isTaken := make([]bool, len(w.accepted)), make([]bool, len(w.saved.Variables))
	for _, c := range found {
		isFound[c.Wanted.Index] = true
		for _, link := range c.links() {
			isTaken[link.Saved[0].Index] = true
		}
	}
	isMisplaced, isUnproven := w.layersOf(pairing.Misplaced), w.layersOf(pairing.Unproven)
	var released []*layer.Layer
	for i, c := range w.accepted {
		switch {
		case c == nil || w.named[i]:
		case isFound[i] || isMisplaced[i] || slices.ContainsFunc(c.links(), func(link Link) bool { return isTaken[link.Saved[0].Index] }):
			w.release(c)
			released = append(released, c.Wanted)
		case len(pairing.Misplaced) > 0 && w.wanted.twins[c.Wanted.Signature] > 1:
			c.Grounds = c.despite(Wiring) // the order of creation has changed, and with it the numbers
		case isUnproven[i]:
			c.Grounds, w.misread.rewired = c.despite(Wiring), append(w.misread.rewired, c.Wanted)
		}
	}
	for _, c := range found {
		c.shares = true // another layer may have taken a part of its source
		w.accept(c)
	}
	w.acceptNew(pairing.New)
	w.guessTwins(released)
}

// namedSources marks the saved layers that names have given away.
func (w *wired) namedSources() []bool {
	taken := make([]bool, len(w.saved.Layers))
	for i, c := range w.accepted {
		if w.named[i] {
			for _, link := range c.links() {
				for _, source := range link.Saved {
					taken[source.Layer.Index] = true
				}
			}
		}
	}
	return taken
}

// layersOf marks the wanted layers that hold any of the keys.
func (w *wired) layersOf(keys []string) []bool {
	marked := make([]bool, len(w.wanted.Layers))
	for _, key := range keys {
		if v := w.wantedOf[key]; v != nil {
			marked[v.Layer.Index] = true
		}
	}
	return marked
}

// candidates returns the wiring's sources, layer by layer. It leaves out a head
// that got a new name while most layers kept theirs, since that is how people
// ask for a new head.
func (w *wired) candidates(sources map[string]string) (found []Candidate) {
	taken, renamed := w.namedSources(), 0
	for _, l := range w.wanted.Layers {
		if c, ok := w.candidate(l, sources, taken); ok {
			found, renamed = append(found, c), renamed+btoi(isRenamed(&c))
		}
	}
	return slices.DeleteFunc(found, func(c Candidate) bool {
		use, _ := w.sides.Wanted.Use(w.wanted.keyOf(c.Wanted.Main()))
		return use.Head && isRenamed(&c) && 2*renamed <= len(w.wanted.Layers)
	})
}

// isRenamed reports whether only the wiring leads to a source, and a person gave the layer another name.
func isRenamed(c *Candidate) bool {
	wanted, saved := c.Wanted.Scope, c.links()[0].Saved[0].Layer.Scope
	return c.For == Wiring && !isUnnamed(c.Wanted, wanted.Parent) && wanted.Name.Stem != saved.Name.Stem
}

// candidate returns the wiring's sources for a layer. Where they are one saved
// layer's, the variables that a graph does not use, such as a batch norm's
// statistics in training, follow by their roles.
func (w *wired) candidate(l *layer.Layer, sources map[string]string, taken []bool) (Candidate, bool) {
	c := Candidate{Wanted: l, reason: reason{Grounds: Grounds{For: Wiring}}}
	for _, v := range l.Variables {
		if key, ok := sources[w.wanted.keyOf(v)]; ok && w.savedOf[key] != nil && !taken[w.savedOf[key].Layer.Index] {
			saved := []*layer.Variable{w.savedOf[key]}
			c.Links = append(c.Links, Link{Wanted: v, Saved: saved, Candidates: saved})
		}
	}
	if len(c.Links) == 0 || w.named[l.Index] {
		return c, false
	}
	source := c.Links[0].Saved[0].Layer
	if earlier := w.accepted[l.Index]; earlier != nil && earlier.settled() && earlier.hasSource(c.Links[0]) {
		c.For |= earlier.For
	}
	if len(source.Variables) > 1 && !slices.ContainsFunc(c.Links, func(link Link) bool { return counterpart(link.Wanted, source) != link.Saved[0] }) {
		c.Saved, c.Links = source, nil
	}
	return c, true
}

func (c *Candidate) hasSource(link Link) bool {
	return slices.ContainsFunc(c.links(), func(own Link) bool { return own.Wanted == link.Wanted && own.Saved[0] == link.Saved[0] })
}

// acceptNew says of layers without a settled source that they have none, unless
// a saved twin lies outside the saved graph, where the wiring cannot see it.
func (w *wired) acceptNew(keys []string) {
	unseen := map[uint64]bool{}
	for _, l := range w.saved.Layers {
		if _, isUsed := w.sides.Saved.Use(w.saved.keyOf(l.Main())); !isUsed {
			unseen[l.Signature] = true
		}
	}
	for _, key := range keys {
		v := w.wantedOf[key]
		if v == nil || v != v.Layer.Main() || w.named[v.Layer.Index] || unseen[v.Layer.Signature] {
			continue
		}
		if c := w.accepted[v.Layer.Index]; c != nil && !c.settled() {
			w.release(c)
		}
		w.accept(Candidate{Wanted: v.Layer, reason: reason{Grounds: Grounds{For: Wiring}}})
	}
}

// guessTwins gives the layers that lost their source one of those that are left. Nothing speaks for any.
func (w *wired) guessTwins(released []*layer.Layer) {
	released = slices.DeleteFunc(released, func(l *layer.Layer) bool { return !w.wanted.isOpen(l) })
	found, _ := w.pairByShape(mains(released), mains(w.saved.openLayers(w.saved.Root())), func(v *layer.Variable) uint64 { return v.Layer.Signature })
	for _, p := range found {
		r := reason{Grounds: Grounds{For: Shape, Rivalled: true}}.at(p.wanted.Layer.Scope, scopesOf(p.candidates)...)
		w.accept(Candidate{Wanted: p.wanted.Layer, Saved: p.saved.Layer, reason: r})
	}
}

// noteMisread keeps the entries that the loader itself fills from another layer, and says how that shows.
func (w *wired) noteMisread(misplaced []string) {
	misplaced = slices.DeleteFunc(misplaced, func(key string) bool {
		v := w.wantedOf[key]
		return v == nil || w.named[v.Layer.Index] || w.readFor(v) == nil || w.readFor(v) != w.savedOf[w.sides.Read[key]]
	})
	for _, key := range misplaced {
		w.misread.entries = append(w.misread.entries, w.wantedOf[key].Value())
	}
	if len(misplaced) > 0 {
		c := w.sides.Contrast(misplaced)
		w.misread.contrast = &Contrast{w.wantedOf[c.WantedKey].Layer, w.savedOf[c.SavedKey].Layer, c.Wanted, c.Saved}
	}
}

// misread is what the wiring holds against the loader.
type misread struct {
	entries  []int
	contrast *Contrast
	rewired  []*layer.Layer
}

func (m misread) addTo(r *Result) *Result {
	for _, i := range m.entries {
		r.Pairs[i].Misread = true
	}
	r.Contrast, r.Rewired = m.contrast, m.rewired
	return r
}
