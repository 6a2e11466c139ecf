package wiring

// unpaired is the pair of a weight that has none.
const unpaired = -1

// side is one graph while it is being paired.
type side struct {
	*Graph
	pair    []int32  // by weight: the number that it shares with its counterpart
	barred  []bool   // by weight: it must stay unpaired
	places  []place  // by vertex
	sizes   []uint64 // by vertex: the shapes of its weights
	details [][detailCount]uint64
}

// place describes where a vertex stands. It is blind to marks, and mostly to sizes. A
// paired layer stands for itself, and hides what lies beyond it.
type place struct {
	own     uint64 // the layer's pair, or else the op
	paired  bool
	up      uint64 // all that lies upstream
	down    uint64 // all that lies downstream, as far as the last layers
	context uint64 // likewise, with what else is joined on the way
	outputs uint64 // likewise, as far as the outputs and the losses

	sizedUp, sizedDown uint64 // up and down, with the layers' sizes

	above, below         set // the nearest paired layers
	justAbove, justBelow set // those of them that no unpaired layer stands before
}

func newSide(g *Graph) *side {
	s := &side{Graph: g, pair: make([]int32, len(g.weights)), barred: make([]bool, len(g.weights)), details: g.findDetails()}
	for i := range s.pair {
		s.pair[i] = unpaired
	}
	s.places, s.sizes = make([]place, len(g.vertices)), make([]uint64, len(g.vertices))
	for id := range g.vertices {
		for _, w := range g.vertices[id].weights {
			s.sizes[id] += hashNumbers(g.weights[w].shape)
		}
	}
	return s
}

// locate works out every vertex's place, in one pass each way.
func (s *side) locate() {
	clear(s.places)
	for id := range s.vertices {
		v, p := &s.vertices[id], &s.places[id]
		p.own, p.paired = s.identify(v)
		for _, e := range v.in {
			from := &s.places[e.from]
			p.up += mix(uint64(e.slot), from.asSource())
			p.sizedUp += mix(uint64(e.slot), from.beyond(mix(s.sizes[e.from], from.sizedUp)))
			p.above = p.above.union(from.nearest(from.above))
			if from.paired || !s.vertices[e.from].isLayer() {
				p.justAbove = p.justAbove.union(from.nearest(from.justAbove))
			}
		}
		for _, e := range v.again {
			s.places[e.from].down += hashText(Loop)
		}
	}
	for id := len(s.vertices) - 1; id >= 0; id-- {
		v, p := &s.vertices[id], &s.places[id]
		for _, e := range v.in {
			from, slot := &s.places[e.from], uint64(e.slot)
			from.outputs += mix(slot, p.beyond(mix(p.up, p.outputs)))
			if v.leadsToLayer() {
				from.down += mix(slot, p.beyond(p.down))
				from.sizedDown += mix(slot, p.beyond(mix(s.sizes[id], p.sizedDown)))
				from.context += mix(slot, p.beyond(mix(p.up, p.context)))
				from.below = from.below.union(p.nearest(p.below))
				if p.paired || !v.isLayer() {
					from.justBelow = from.justBelow.union(p.nearest(p.justBelow))
				}
			}
		}
	}
}

func (s *side) identify(v *vertex) (own uint64, paired bool) {
	for _, w := range v.weights {
		if pair := s.pair[w]; pair != unpaired {
			own, paired = own+mix(uint64(pair)), true
		}
	}
	if !paired {
		own = hashText(v.op)
	}
	return own, paired
}

// beyond returns how a vertex looks from a neighbour, given what lies on its far side.
func (p *place) beyond(far uint64) uint64 {
	if p.paired {
		return p.own
	}
	return mix(p.own, far)
}

func (p *place) asSource() uint64 {
	return p.beyond(p.up)
}

// nearest returns the paired layers that a neighbour meets, given those on the vertex's far side.
func (p *place) nearest(far set) set {
	if p.paired {
		return setOf(p.own)
	}
	return far
}

// sameAbove reports whether two places have the same paired layers upstream, apart from a branch that only one has.
func (p place) sameAbove(other place) bool {
	return p.above == other.above || p.justAbove == other.justAbove && p.justAbove != set{}
}

func (p place) sameBelow(other place) bool {
	return p.below == other.below || p.justBelow == other.justBelow && p.justBelow != set{}
}

// isElsewhere reports whether two places have other neighbours on both ends.
func (p place) isElsewhere(other place) bool { return !p.sameAbove(other) && !p.sameBelow(other) }

// placeOf sums up the places of all the layers that a weight belongs to.
func (s *side) placeOf(weight int32) place {
	var sum place
	for _, site := range s.weights[weight].sites {
		p := &s.places[site]
		sum.up += mix(p.up)
		sum.down += mix(p.down)
		sum.sizedUp += mix(p.sizedUp)
		sum.sizedDown += mix(p.sizedDown)
		sum.context += mix(p.context)
		sum.outputs += mix(p.outputs)
		sum.above, sum.below = sum.above.union(p.above), sum.below.union(p.below)
		sum.justAbove, sum.justBelow = sum.justAbove.union(p.justAbove), sum.justBelow.union(p.justBelow)
	}
	return sum
}
