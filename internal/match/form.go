package match

import (
	"slices"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/internal/verdict"
)

// Form is how a variable's shape relates to its source's.
type Form uint8

// The forms. Those from Transposed on hold the same values.
const (
	Same         Form = iota
	Resized           // the same rank, and other sizes
	Incompatible      // another rank, and no known conversion
	Transposed
	Reshaped
	Split
	Fused
)

// permutations are the axis orders in which libraries differ, by rank.
var permutations = map[int][][]int{
	2: {{1, 0}},
	3: {{2, 1, 0}},
	4: {{2, 3, 1, 0}, {3, 2, 0, 1}, {0, 1, 3, 2}},
	5: {{2, 3, 4, 1, 0}, {4, 3, 0, 1, 2}},
}

// settleForms compares each paired variable's shape with its source's.
func (m *matcher) settleForms() {
	var changed []*Variable
	for _, v := range m.wanted.variables {
		if v.Used && v.Form == Same && !verdict.Compatible(v.Shape, v.Sources[0].Shape) {
			changed = append(changed, v)
		}
	}
	if len(changed) == 0 {
		return
	}
	resizedVectors := map[*node]bool{}
	for _, v := range changed {
		if len(v.Shape) == 1 && len(v.Sources[0].Shape) == 1 && v.leaf.parent.size <= 4 {
			resizedVectors[v.leaf.parent] = true
		}
	}
	for _, v := range changed {
		v.settleForm(resizedVectors[v.leaf.parent])
	}
	m.transposeSquares(changed)
	m.doubtResized(changed)
}

// settleForm knows whether the layer's bias changed too, which a transpose never does.
func (v *Variable) settleForm(biasResized bool) {
	from, to := v.Sources[0].Shape, v.Shape
	sameCount := from.Elements() == to.Elements() && !biasResized && v.shards == nil && v.Sources[0].shards == nil
	perm := permutationOf(from, to)
	switch {
	case sameCount && hashShape(from) == hashShape(to):
		v.Form = Reshaped
	case sameCount && perm != nil:
		if v.Form, v.Perm = Transposed, perm; len(perm) > 2 {
			v.lower(Medium)
		}
	case len(from) == len(to):
		v.Form = Resized
	case sameCount && regroups(from, to):
		v.Form = Reshaped
		v.lower(Medium)
	default:
		v.Form = Incompatible
		v.lower(Medium)
	}
}

// impliedShape works out an unknown shape from the sizes in its scope's name.
func impliedShape(saved checkpoint.Shape, change *Change) checkpoint.Shape {
	for change != nil && change.Kind != Sized {
		change = change.Outer
	}
	if change == nil {
		return nil
	}
	shape := slices.Clone(saved)
	for axis, size := range shape {
		if i := slices.IndexFunc(change.saved.numbers[:], func(n int32) bool { return int64(n) == size }); i >= 0 {
			shape[axis] = int64(change.want.numbers[i])
		}
	}
	return shape
}

func (v *Variable) lower(confidence Confidence) {
	v.Confidence = min(v.Confidence, confidence)
}

// Permute returns the shape with its axes in the given order.
func Permute(shape checkpoint.Shape, perm []int) checkpoint.Shape {
	permuted := make(checkpoint.Shape, len(perm))
	for axis, source := range perm {
		permuted[axis] = shape[source]
	}
	return permuted
}

func permutationOf(from, to checkpoint.Shape) []int {
	for _, perm := range permutations[len(from)] {
		if Permute(from, perm).Equal(to) {
			return perm
		}
	}
	return nil
}

// regroups reports whether one shape only merges neighbouring axes of the other.
func regroups(a, b checkpoint.Shape) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	for _, size := range b {
		product := int64(1)
		for len(a) > 0 && product < size {
			product, a = product*a[0], a[1:]
		}
		if product != size {
			return false
		}
	}
	return true
}

// transposeSquares concludes that if every oblong matrix is transposed, so are
// the square ones, though their shapes cannot show it.
func (m *matcher) transposeSquares(changed []*Variable) {
	isMatrix := func(v *Variable) bool {
		return v.Used && len(v.Shape) == 2 && v.leaf.stem.canon != "embeddings" && !IsEmbedding(v.Path)
	}
	transposed := 0
	for _, v := range changed {
		transposed += btoi(v.Form == Transposed && isMatrix(v) && !v.leaf.stem.head)
	}
	if transposed == 0 || slices.ContainsFunc(m.wanted.variables, func(v *Variable) bool {
		return isMatrix(v) && v.Form == Same && v.Shape[0] != v.Shape[1]
	}) {
		return
	}
	for _, v := range m.wanted.variables {
		if isMatrix(v) && v.Form == Same {
			v.Form, v.Perm = Transposed, permutations[2][0]
			v.lower(Medium)
		}
	}
}

// doubtResized doubts a resized layer if a leftover on the other side would fit
// one of the two exactly: the name may have passed to another layer.
func (m *matcher) doubtResized(changed []*Variable) {
	leftovers := func(root *node) map[uint64]*node {
		found := map[uint64]*node{}
		for leaf := range root.freeLeaves() {
			if len(leaf.variable.Shape) >= 2 && leaf.variable.surplus == notSurplus {
				found[content(leaf)] = leaf
			}
		}
		return found
	}
	wanted, saved := leftovers(m.wanted.root), leftovers(m.saved.root)
	for _, v := range changed {
		source, other := v.Sources[0].leaf, saved[content(v.leaf)]
		if v.Form != Resized || other == nil && wanted[content(source)] == nil {
			continue
		}
		doubt := newDoubt(v.leaf, slices.DeleteFunc([]*node{source, other}, func(n *node) bool { return n == nil }))
		layer := []*node{v.leaf}
		if v.leaf.parent.size <= 4 {
			layer = v.leaf.parent.children
		}
		for _, leaf := range layer {
			if sibling := leaf.variable; sibling != nil && sibling.Confidence == High {
				sibling.Confidence, sibling.Doubt = Medium, doubt
			}
		}
	}
}

// unrelated reports whether so little agrees that the pairs found are chance.
func (m *matcher) unrelated() bool {
	wanted, saved := len(m.wanted.variables), len(m.saved.variables)
	if wanted == 0 || saved == 0 {
		return false
	}
	paired, fitting, fittingMatrices := 0, 0, 0
	resizes := map[[2]int64]bool{}
	for _, v := range m.wanted.variables {
		if !v.Used {
			continue
		}
		paired++
		if v.Form == Resized {
			for axis, size := range v.Shape {
				if old := v.Sources[0].Shape[axis]; old != size {
					divisor := gcd(old, size)
					resizes[[2]int64{old / divisor, size / divisor}] = true
				}
			}
		} else if v.Form != Incompatible {
			fitting++
			fittingMatrices += btoi(len(v.Shape) >= 2)
		}
	}
	smaller, larger := min(wanted, saved), max(wanted, saved)
	switch {
	case 4*paired < smaller && fittingMatrices < 4:
		return true
	case fittingMatrices > 0 || m.blind:
		return false
	}
	// No layer fits. Equal automatic names are chance unless few settings explain the sizes.
	return 4*paired < 3*larger && (len(resizes) > 2 || 2*paired < smaller) || paired == 0 || fitting == 0 && len(resizes) == 0
}

func gcd(a, b int64) int64 {
	for b > 0 {
		a, b = b, a%b
	}
	return max(a, 1)
}

// forget drops every pairing.
func (m *matcher) forget() {
	for _, v := range m.wanted.variables {
		v.Sources, v.Change, v.Doubt, v.Stack, v.Form, v.Used, v.Confidence = nil, nil, nil, nil, Same, false, Low
	}
	for _, v := range m.saved.variables {
		v.Used = false
	}
}
