package wiring

// detail is something beside its place that tells a layer from its twin.
// People change details on purpose, so one counts only among layers that show
// the same values of it on both sides.
type detail int

// The details, in the order in which they are tried.
const (
	inputNames detail = iota
	inputShapes
	windows
	// The ones above also tell which of several layers was added or removed.
	scopes
	updates
	outputNames
	marksAfter
	piecesAfter
	marksOnward
	marksBefore
	// The ones above also contradict a place. These depend on what a program fetches.
	marksToOutputs
	ownActivation
	namesInAnyRole
	// These only settle what all the others leave open.
	directInputs
	piecesBeside
	minorMarksAround
	transposesAfter
	// These pair nothing, and only speak against the loader. Algebra changes them too easily.
	joinsAfter
	nextJoins
	detailCount
)

// findDetails returns the details of each weight of a layer.
func (g *Graph) findDetails() [][detailCount]uint64 {
	// What happens to a vertex's output, and what happens between it and the layers around it.
	after, onward, before := make([]marks, len(g.vertices)), make([]uint64, len(g.vertices)), make([]uint64, len(g.vertices))
	pieces, beside, minor := make([]set, len(g.vertices)), make([]uint64, len(g.vertices)), make([]uint64, len(g.vertices))
	turns, next, joins := make([]marks, len(g.vertices)), make([]set, len(g.vertices)), make([]set, len(g.vertices))
	across := func(id int32, hashes []uint64) uint64 {
		if g.vertices[id].isLayer() {
			return 0
		}
		return hashes[id]
	}
	for id := range g.vertices {
		for _, e := range g.vertices[id].in {
			before[id] += mix(uint64(e.marks&^minorMarks), e.piece, across(e.from, before))
			minor[id] += mix(uint64(e.marks&minorMarks&^turned), 0)
		}
	}
	for id := int32(len(g.vertices) - 1); id >= 0; id-- {
		v := &g.vertices[id]
		for _, e := range v.in {
			next[e.from] = next[e.from].union(setOf(hashText(v.op)))
		}
		if v.leadsToLayer() {
			var joined, beyond uint64
			if !v.isLayer() {
				beyond = joins[id].hash()
			}
			for _, e := range v.in {
				joined += mix(e.piece)
			}
			for _, e := range v.in {
				after[e.from], pieces[e.from] = after[e.from]|e.marks&^minorMarks, pieces[e.from].union(setOf(e.piece))
				onward[e.from] += mix(uint64(e.marks&^minorMarks), across(id, onward))
				beside[e.from] += mix(joined)
				minor[e.from] += mix(uint64(e.marks&minorMarks&^turned), 1)
				turns[e.from] |= e.marks & turned
				joins[e.from] = joins[e.from].union(setOf(mix(hashText(v.op), uint64(e.slot), beyond)))
			}
		} else if v.op == Either {
			for _, e := range v.in {
				pieces[e.from] = pieces[e.from].union(setOf(e.piece))
			}
		}
	}
	details := make([][detailCount]uint64, len(g.weights))
	for i := range g.weights {
		w := &g.weights[i]
		if len(w.sites) == 0 {
			continue
		}
		var sets [detailCount]set
		for _, site := range w.sites {
			v, direct := &g.vertices[site], uint64(0)
			if v.inputs.direct {
				direct = mix(v.inputs.names.hash(), v.inputs.shapes.hash(), v.first.names.hash(), v.first.shapes.hash())
			}
			for d, hash := range [detailCount]uint64{
				inputNames:       v.inputs.names.hash(),
				inputShapes:      v.inputs.shapes.hash(),
				windows:          mix(hashNumbers(v.window.strides), hashNumbers(v.window.dilations)),
				scopes:           hashText(scopeOf(&g.Flow.Nodes[v.node])),
				updates:          uint64(w.update),
				outputNames:      v.names.union(v.labelUses).hash(),
				marksAfter:       uint64(after[site]),
				piecesAfter:      pieces[site].hash(),
				marksOnward:      onward[site],
				marksBefore:      before[site],
				marksToOutputs:   uint64(v.marks &^ minorMarks),
				ownActivation:    uint64(v.active),
				namesInAnyRole:   v.names.union(v.labels).hash(),
				directInputs:     direct,
				piecesBeside:     beside[site],
				minorMarksAround: mix(minor[site], uint64(w.marks)),
				transposesAfter:  uint64(turns[site]),
				nextJoins:        next[site].hash(),
				joinsAfter:       joins[site].hash(),
			} {
				sets[d] = sets[d].union(setOf(hash))
			}
		}
		for d := range sets {
			details[i][d] = sets[d].hash()
		}
	}
	return details
}
