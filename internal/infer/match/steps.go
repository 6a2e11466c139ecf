package match

import (
	"context"
	"sync"

	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
)

// steps run in this order, after the user's renames, each on what the earlier ones left open.
// A step hands in candidates with their grounds as it goes, since each settled pair narrows
// its search: to propose, or to accept where no later step could guess better.
// Only the last step, which has the graphs, may replace another's.
var steps = []func(*matcher){
	byVariableNames,
	byLoader,
	byCopies,
	byKerasNames,
	byNames,
	byAliases,
	byUntying,
	byMoves,
	byRepeatedRenames,
	byPinnedKeys,
	byParts,
	byCells,
	byLikelyGuesses,
	byEqualKeys,
	byShapes,
	byRemainingGuesses,
	byWiring,
}

// Candidate proposes sources for one wanted layer.
type Candidate struct {
	Wanted *layer.Layer
	Saved  *layer.Layer // its variables pair with the wanted ones by their roles
	Links  []Link       // or else these say which variable comes from where; with neither, the layer is new
	reason
}

// Link gives the sources of one wanted variable.
type Link struct {
	Wanted *layer.Variable
	Saved  []*layer.Variable
	Form   Form // Split, Fused or Cell; any other follows from the shapes
	Axis   int
	Offset int64
	// Candidates are the saved variables that fit it, where it was paired apart from its layer.
	Candidates []*layer.Variable
}

// reason is why two scopes are taken to be the same. It passes to all below them.
type reason struct {
	Grounds
	numbered bool   // it rests on numbers that a library gave
	shares   bool   // the source may feed another layer too
	regroups bool   // the scope only came or went, perhaps around a part of a family
	doubt    *doubt // where it is unsettled
}

// doubt is a wanted scope and the saved ones that may be its source, the likeliest first.
type doubt struct {
	wanted *layer.Scope
	saved  []*layer.Scope
}

func (r reason) and(link Evidence) reason {
	r.Grounds = r.Grounds.and(link)
	return r
}

// at records the outermost place at which the reason is unsettled.
func (r reason) at(wanted *layer.Scope, saved ...*layer.Scope) reason {
	if r.doubt == nil && !r.settled() {
		r.doubt = &doubt{wanted, saved}
	}
	return r
}

// region is a pair of scopes that are settled to be the same.
type region struct {
	wanted, saved *layer.Scope
	reason
}

// matcher is the working state of one run.
type matcher struct {
	ctx           context.Context
	in            Input
	saved, wanted *side
	blind         bool // one side has no shapes
	resized       bool // each side has an inner size of its own, so equal shapes may be chance

	accepted []*Candidate // for each wanted layer
	guesses  []Candidate  // held back, in case a later step knows better
	regions  []region     // those with open layers, the innermost first
	pins     pins
	rebuilt  bool
	misread  misread

	readsAhead bool // the graphs are being read whether or not they are needed
}

func run(ctx context.Context, in Input, byName bool) (*Result, error) {
	m := &matcher{ctx: ctx, in: in, blind: lacksShapes(in.Saved) || lacksShapes(in.Wanted)}
	options := layer.Options{ByName: byName, Blind: m.blind}
	var grouping sync.WaitGroup
	grouping.Go(func() { m.saved = newSide(in.Saved, options) })
	m.wanted = newSide(in.Wanted, options)
	grouping.Wait()
	m.resized = m.saved.hasSizeUnknownTo(m.wanted) && m.wanted.hasSizeUnknownTo(m.saved)
	m.accepted = make([]*Candidate, len(m.wanted.Layers))
	if err := byRenames(m); err != nil {
		return nil, err
	}
	defer m.readAhead().Wait()
	for _, step := range steps {
		if step(m); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	if err := m.checkPins(); err != nil {
		return nil, err
	}
	r := m.misread.addTo(m.result())
	r.Twins = m.untoldTwins()
	return r, nil
}

func lacksShapes(entries []layer.Entry) bool {
	unknown := 0
	for i := range entries {
		if entries[i].Shape == nil {
			unknown++
		}
	}
	return 2*unknown > len(entries)
}

// propose accepts a candidate that is settled, and holds back a guess. A layer
// of another size that only a number points to may yet turn up elsewhere.
func (m *matcher) propose(c Candidate) {
	if (m.blind || m.in.Partial) && c.For&(Rule|Shape) != 0 && c.For&Pinned == 0 && c.Saved != nil && c.Saved.Scope.Path != c.Wanted.Scope.Path {
		c.Grounds = c.despite(Shape) // both need all the layers and their shapes
		c.reason = c.at(c.Wanted.Scope, c.Saved.Scope)
	}
	if c.settled() && (!c.numbered || c.fits()) {
		m.accept(c)
	} else {
		m.guesses = append(m.guesses, c)
	}
}

// accept takes a candidate, unless its layers are spoken for.
func (m *matcher) accept(c Candidate) {
	if !m.wanted.isOpen(c.Wanted) || c.Saved != nil && !c.shares && !m.saved.isOpen(c.Saved) {
		return
	}
	m.accepted[c.Wanted.Index] = &c
	m.wanted.claim(c.Wanted)
	c.eachSavedLayer(m.saved.claim)
}

// release undoes accept.
func (m *matcher) release(c *Candidate) {
	m.accepted[c.Wanted.Index] = nil
	m.wanted.release(c.Wanted)
	c.eachSavedLayer(m.saved.release)
}

// eachSavedLayer visits a saved layer once for each use that the candidate makes of it.
func (c *Candidate) eachSavedLayer(visit func(*layer.Layer)) {
	if c.Saved != nil {
		visit(c.Saved)
	}
	for _, link := range c.Links {
		for _, source := range link.Saved {
			visit(source.Layer)
		}
	}
}

func (c *Candidate) fits() bool { return c.Saved == nil || c.Saved.Signature == c.Wanted.Signature }

// byLikelyGuesses accepts the guesses that fit, and what was held back only for its size.
func byLikelyGuesses(m *matcher) {
	for _, c := range m.guesses {
		if c.fits() || c.settled() {
			m.accept(c)
		}
	}
}

func byRemainingGuesses(m *matcher) {
	for _, c := range m.guesses {
		m.accept(c)
	}
}

// eachOpenRegion also visits the regions that a visit adds, before any outer one.
func (m *matcher) eachOpenRegion(visit func(region)) {
	var visited []region
	var each func(regions []region)
	each = func(regions []region) {
		for _, r := range regions {
			if m.wanted.hasOpen(r.wanted) && m.saved.hasOpen(r.saved) && m.ctx.Err() == nil {
				m.regions = nil
				visit(r)
				each(m.regions)
				visited = append(visited, r)
			}
		}
	}
	each(m.regions)
	m.regions = visited
}
