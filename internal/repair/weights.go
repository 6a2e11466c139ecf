package repair

import (
	"cmp"
	"slices"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/infer/names"
	"github.com/tfreconcile/tfreconcile/internal/infer/wiring"
)

// The matcher says which tensor a variable's values are in. How they are laid
// out is a second claim, made here for each weight and followed by its slots.
// It rests on the user's word, the graphs, a library's convention, or shapes that
// allow one reading only. Without any of these, the weight has a doubt.

// end is a weight as one side has it.
type end struct {
	*layer.Variable
	entry *layer.Entry     // the first, if it is in shards
	shape checkpoint.Shape // of all shards or parts, joined
	use   wiring.Use       // zero if no graph shows it
}

func (e *end) scope() string {
	scope, _ := names.CutLast(e.Path)
	return scope
}

func (e *end) leaf() string {
	_, leaf := names.CutLast(e.Path)
	return leaf
}

// weight is a wanted variable that has a source, and how it is made from it.
type weight struct {
	*match.Variable
	entry         int // its own wanted entry, which stands for it in a refusal
	saved, wanted end
	stated        statements

	changes     []Change
	shape       checkpoint.Shape // of the source, after the changes
	shards      sharding
	tokens      []tokenSpan
	doubts      []doubt
	statesOrder bool // the user has said in which order a flattened map reaches it
	// Names decide which vocabulary it has, or that an axis of a vocabulary's size has none.
	guessesTokens, leavesTokens bool
	misfit                      error // no reading makes it from its source
}

// isPorted reports whether the two sides spell a weight as different libraries would.
func (w *weight) isPorted() bool {
	return w.saved.leaf() != w.wanted.leaf() || (w.saved.entry.Object == nil) != (w.wanted.entry.Object == nil)
}

// doubt is a question about a weight's layout that nothing answers.
type doubt struct {
	why      obstacle
	readings []answer // the likeliest first
}

// answer is one reading that settles a doubt.
type answer struct {
	when string // "if ..."
	way  string // as the user states it
}

func (w *weight) doubt(why obstacle, readings ...answer) {
	w.doubts = append(w.doubts, doubt{why, readings})
}

// change adds a change that is known to fit.
func (w *weight) change(c Change) {
	w.shape, _ = operations[c.Op].shape(&c, w.shape)
	w.changes = append(w.changes, c)
}

// surveyWeights lists the wanted variables that have a source.
func (d *drafter) surveyWeights() {
	d.weightOf = make(map[*match.Variable]*weight, len(d.Match.Wanted))
	d.loose = map[int]*weight{}
	// A weight's own entry is preferred to its average's.
	for _, role := range []layer.Role{layer.Weight, layer.Average} {
		for i := range d.pairs {
			if pair := &d.pairs[i]; pair.Role == role && pair.Variable != nil && len(pair.Sources) > 0 && d.weightOf[pair.Variable] == nil {
				d.weightOf[pair.Variable] = d.addWeight(i, pair.Variable)
			}
		}
	}
	// State that belongs to no weight may count tokens too.
	for i := range d.pairs {
		if pair := &d.pairs[i]; d.weightOf[pair.Variable] == nil && len(pair.Sources) > 0 && len(d.Wanted[i].Shape) > 0 {
			d.loose[i] = d.addWeight(i, cmp.Or(pair.Variable, &match.Variable{Variable: loneVariable(&d.Wanted[i])}))
		}
	}
}

// weightAt returns the weight whose layout an entry follows, or nil.
func (d *drafter) weightAt(i int) *weight {
	return cmp.Or(d.weightOf[d.pairs[i].Variable], d.loose[i])
}

// savedVariable returns the variable that a saved entry belongs to, or else one that stands for it.
func (d *drafter) savedVariable(j int) *layer.Variable {
	if owner := d.Match.SavedOwner[j]; owner != nil {
		return owner.Variable
	}
	return loneVariable(&d.Saved[j])
}

func loneVariable(e *layer.Entry) *layer.Variable { return layer.Lone(e.Label(), e.Shape) }

func (d *drafter) addWeight(i int, v *match.Variable) *weight {
	pair := &d.pairs[i]
	w := &weight{Variable: v, entry: i}
	d.weights = append(d.weights, w)
	w.saved = end{entry: &d.Saved[pair.Sources[0]], Variable: d.savedVariable(pair.Sources[0])}
	w.wanted = end{entry: &d.Wanted[i], Variable: v.Variable}
	w.saved.shape, w.wanted.shape = d.shapes(i)
	w.saved.use, w.wanted.use = useOf(d.SavedWiring, w.saved.entry, w.saved.Path), useOf(d.WantedWiring, w.wanted.entry, w.Path)
	w.shape = w.saved.shape
	return w
}

// useOf also asks by the variable's path, which is its key where the entry is only its average.
func useOf(graph *wiring.Graph, entry *layer.Entry, path string) wiring.Use {
	use, shown := graph.Use(entry.Key)
	if !shown {
		use, _ = graph.Use(path)
	}
	return use
}

// shapes returns an entry's saved and wanted shape, each with its shards or parts joined.
func (d *drafter) shapes(i int) (from, to checkpoint.Shape) {
	pair := &d.pairs[i]
	if pair.Table != nil {
		table := d.tableOf(pair.Table)
		return table.saved.shape, table.wanted.shape
	}
	return joinedShape(d.Saved, pair.Sources, d.joinAxis(pair)), d.Wanted[i].Shape
}

// joinAxis returns the axis along which an entry's sources join.
func (d *drafter) joinAxis(pair *match.Pair) int {
	switch {
	case len(pair.Sources) < 2 || pair.Table != nil || pair.Variable == nil:
		return 0
	case pair.Variable.Form == match.Fused:
		return pair.Variable.Axis
	}
	return max(len(d.Saved[pair.Sources[0]].Shape)-1, 0) // a cell's gates and candidate
}

// joinedShape returns nil for parts that lack the axis.
func joinedShape(entries []layer.Entry, parts []int, axis int) checkpoint.Shape {
	shape := entries[parts[0]].Shape
	if len(parts) > 1 {
		shape = slices.Clone(shape)
	}
	for _, part := range parts[1:] {
		if axis >= min(len(shape), len(entries[part].Shape)) {
			return nil
		}
		shape[axis] += entries[part].Shape[axis]
	}
	return shape
}

// settleLayouts decides what is done to each weight. Later questions build on the answers to earlier ones.
func (d *drafter) settleLayouts() {
	known := slices.DeleteFunc(slices.Clone(d.weights), func(w *weight) bool {
		return w.saved.shape.Elements() <= 0 || w.wanted.shape.Elements() <= 0 || len(w.saved.shape) == 0 || len(w.wanted.shape) == 0
	})
	cells, orientations, offsets := surveyCells(known), surveyOrientations(known), d.shownOffsets(known)
	for _, w := range known {
		switch {
		case cells.of(w) != nil:
			cells.of(w).port(w)
		case d.pairs[w.entry].Table == nil:
			d.takePart(w, offsets)
			orientations.orient(w)
			d.joinParts(w)
		}
		cells.convert(w)
	}
	maps := surveyFeatureMaps(known)
	for _, w := range known {
		maps.reflatten(w)
		w.reshape()
	}
	for _, w := range known {
		maps.followKernel(w)
	}
	d.questionJoins(known)
	d.surveyTokens(known)
	for _, w := range known {
		d.settleShards(w)
	}
}

// reshape regroups the axes of a weight whose values are in order.
func (w *weight) reshape() {
	from, to := w.shape, w.wanted.shape
	isTurned := len(w.changes) > 0 && isRegrouped(from, to) && match.Regroups(from, to)
	if !from.Equal(to) && from.Elements() == to.Elements() && (w.Form == match.Reshaped || isTurned || match.Squeeze(from).Equal(match.Squeeze(to))) {
		w.change(Change{Op: OpReshape, Shape: to})
	}
}
