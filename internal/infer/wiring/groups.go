package wiring

import "slices"

// The two sides.
const (
	wanted = 0
	saved  = 1
)

// member is an unpaired weight, and what tells it from the others.
type member struct {
	side    int
	weight  int32
	shape   uint64
	place   place
	details *[detailCount]uint64
}

// group is weights of both sides that nothing has told apart so far.
type group []*member

// feature is one way to tell members apart.
type feature func(*member) uint64

func (g group) counts() (counts [2]int) {
	for _, m := range g {
		counts[m.side]++
	}
	return counts
}

func (g group) isBalanced() bool {
	counts := g.counts()
	return counts[wanted] == counts[saved]
}

func (g group) isOneSided() bool {
	counts := g.counts()
	return counts[wanted] == 0 || counts[saved] == 0
}

func (g group) agreesOn(f feature) bool {
	return !slices.ContainsFunc(g, func(m *member) bool { return f(m) != f(g[0]) })
}

// split groups the members by a feature, in the order in which they come.
func (g group) split(f feature) []group {
	if len(g) > 0 && g.agreesOn(f) {
		return []group{g}
	}
	var parts []group
	index := map[uint64]int{}
	for _, m := range g {
		value := f(m)
		i, ok := index[value]
		if !ok {
			i, index[value], parts = len(parts), len(parts), append(parts, nil)
		}
		parts[i] = append(parts[i], m)
	}
	return parts
}

// splitByShared groups the members by those of their features that the other
// side shows too. Where two features point to different counterparts, a member
// ends up with none.
func (g group) splitByShared(features []feature) []group {
	shared := make(map[*member]uint64, len(g))
	for i, f := range features {
		for _, part := range g.split(f) {
			if len(part) < len(g) && !part.isOneSided() {
				for _, m := range part {
					shared[m] += mix(uint64(i), f(m))
				}
			}
		}
	}
	return g.split(func(m *member) uint64 { return shared[m] })
}

// keeps reports whether the side with more members shows every value of a
// feature as often as the other side does, at least.
func (g group) keeps(f feature) bool {
	fewer, more := wanted, saved
	if counts := g.counts(); counts[wanted] > counts[saved] {
		fewer, more = saved, wanted
	}
	return !slices.ContainsFunc(g.split(f), func(part group) bool {
		counts := part.counts()
		return counts[fewer] > counts[more]
	})
}

func (g group) shapes() map[uint64]bool {
	shapes := map[uint64]bool{}
	for _, m := range g {
		shapes[m.shape] = true
	}
	return shapes
}

// on returns the members of one side.
func (g group) on(side int) group {
	return slices.DeleteFunc(slices.Clone(g), func(m *member) bool { return m.side != side })
}
