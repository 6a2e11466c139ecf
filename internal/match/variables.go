package match

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfreconcile/tfreconcile/checkpoint"
)

// side is the checkpoint or the model, with companions folded onto their variables.
type side struct {
	entries   []Entry
	roles     []Role
	owner     []*Variable // for each entry; a shard's owner is the whole variable
	variables []*Variable
	counters  []int
	root      *node
	byName    bool // object-based variables go by their names, not their paths
}

// companion is a slot or a moving average.
type companion struct {
	slotKind
	spelling string
	entry    int
}

func fold(entries []Entry, byName bool) *side {
	s := &side{entries: entries, roles: make([]Role, len(entries)), owner: make([]*Variable, len(entries))}
	s.byName = byName && hasDistinctNames(entries)
	store := make([]Variable, 0, len(entries))
	var suspects []int
	for i := range entries {
		switch e := &entries[i]; {
		case e.Object != nil && e.Object.Owner != "", e.Object == nil && mayBeSlot(s.path(i)):
			suspects = append(suspects, i)
		case e.Object != nil && e.Object.State || s.counterName(i) != "":
			s.addCounter(i)
		default:
			store = append(store, s.newVariable(i))
			s.add(&store[len(store)-1])
		}
	}
	if len(suspects) > 0 {
		s.attachCompanions(suspects)
	}
	s.foldShards()
	return s
}

func hasDistinctNames(entries []Entry) bool {
	seen := map[string]bool{"": true}
	for i := range entries {
		if object := entries[i].Object; object != nil && !object.State {
			if seen[object.Name] {
				return false
			}
			seen[object.Name] = true
		}
	}
	return true
}

// path is the name that an entry is matched by.
func (s *side) path(i int) string {
	switch e := &s.entries[i]; {
	case e.Object == nil:
		return strings.TrimSuffix(e.Key, ":0")
	case s.byName && !e.Object.State:
		return e.Object.Name
	default:
		return asKeras2(e.Object.Path)
	}
}

var keras3Layers = strings.NewReplacer("_functional/", "", "_operations/", "layer_with_weights-")

// asKeras2 spells the layers of a Keras 3 model as Keras 2 does. Their numbers
// still differ, but not their order.
func asKeras2(path string) string {
	if !strings.Contains(path, "_operations/") {
		return path
	}
	return keras3Layers.Replace(path)
}

func (s *side) newVariable(i int) Variable {
	e := &s.entries[i]
	v := Variable{Path: s.path(i), DType: e.DType, Shape: e.Shape, Order: e.Order, entry: i}
	if e.Object != nil && !s.byName {
		v.name = e.Object.Name
	}
	return v
}

func (s *side) add(v *Variable) {
	s.variables = append(s.variables, v)
	if v.entry >= 0 {
		s.owner[v.entry] = v
	}
}

func (s *side) addCounter(i int) {
	s.roles[i] = Counter
	s.counters = append(s.counters, i)
}

// counterName returns what kind of scalar training state the entry is, if any.
func (s *side) counterName(i int) string {
	if len(s.entries[i].Shape) > 0 {
		return ""
	}
	_, leaf := cutLeaf(s.path(i))
	if name, ok := counterNames[squash(leaf)]; ok {
		return name
	}
	base, _ := cutSuffix(leaf)
	return counterNames[squash(base)]
}

func parseSlot(leaf string) (kind slotKind, certain, ok bool) {
	base, number := cutSuffix(leaf)
	kind, ok = slotNames[base]
	kind.index += number
	return kind, certainSlots[base], ok
}

func mayBeSlot(path string) bool {
	scope, leaf := cutLeaf(path)
	_, _, ok := parseSlot(leaf)
	return ok && scope != ""
}

func (s *side) attachCompanions(suspects []int) {
	byPath := make(map[string]*Variable, len(s.variables))
	byKey := map[string]*Variable{}
	for _, v := range s.variables {
		byPath[v.Path] = v
		if e := &s.entries[v.entry]; e.Object != nil {
			byKey[e.Key] = v
		}
	}
	// Averages come first, since one may be all there is of a variable. Among the
	// rest, a variable's path is shorter than those of its own slots.
	slices.SortFunc(suspects, func(a, b int) int {
		x, y := s.path(a), s.path(b)
		return cmp.Or(cmp.Compare(strings.Count(x, "/"), strings.Count(y, "/")), strings.Compare(x, y))
	})
	for _, i := range suspects {
		if object := s.entries[i].Object; object != nil {
			kind, _, known := parseSlot(object.Slot)
			if !known {
				kind = slotKind{optimizer: object.Slot}
			}
			s.attach(byKey[object.Owner], companion{kind, object.Slot, i})
		} else {
			s.attachByName(i, byPath)
		}
	}
}

func (s *side) attachByName(i int, byPath map[string]*Variable) {
	scope, leaf := cutLeaf(s.path(i))
	kind, certain, _ := parseSlot(leaf)
	owner := ownerOf(scope, byPath)
	if owner != nil && !certain && !s.entries[i].Shape.Equal(owner.Shape) {
		owner = nil
	}
	switch {
	case owner == nil && certain && kind.optimizer == averaging:
		shadow := s.newVariable(i)
		shadow.Path, shadow.entry = scope, -1
		owner, byPath[scope] = &shadow, &shadow
		s.add(owner)
	case owner == nil && !certain && s.counterName(i) == "":
		plain := s.newVariable(i)
		byPath[plain.Path] = &plain
		s.add(&plain)
		return
	}
	s.attach(owner, companion{kind, leaf, i})
}

// ownerOf finds the variable that a slot's scope ends with: the optimizer's own
// scope comes before it, and Estimators put the partition after it.
func ownerOf(scope string, byPath map[string]*Variable) *Variable {
	if outer, leaf := cutLeaf(scope); leaf == "t_0" || leaf == "part_0" {
		if owner := byPath[scope]; owner != nil {
			return owner
		}
		scope = outer
	}
	for range maxDepth {
		owner := byPath[scope]
		_, rest, more := strings.Cut(scope, "/")
		if owner != nil || !more {
			return owner
		}
		scope = rest
	}
	return nil
}

func (s *side) attach(owner *Variable, c companion) {
	if owner == nil {
		s.addCounter(c.entry)
		return
	}
	owner.companions = append(owner.companions, c)
	s.owner[c.entry], s.roles[c.entry] = owner, Slot
	if c.optimizer == averaging {
		s.roles[c.entry] = Average
	}
}

// foldShards joins weights_0..15 and the like into one variable.
func (s *side) foldShards() {
	groups := map[string][]*Variable{}
	for _, v := range s.variables {
		if whole, ok := shardOf(v.Path); ok {
			groups[whole] = append(groups[whole], v)
		}
	}
	folded := map[*Variable]bool{}
	for path, shards := range groups {
		slices.SortFunc(shards, func(a, b *Variable) int { return CompareNatural(a.Path, b.Path) })
		shape := joinedShape(shards)
		if shape == nil && slices.ContainsFunc(shards, func(v *Variable) bool { return v.Shape != nil }) {
			continue
		}
		whole := &Variable{Path: path, DType: shards[0].DType, Shape: shape, Order: shards[0].Order, entry: -1, shards: shards}
		s.variables = append(s.variables, whole)
		for _, shard := range shards {
			folded[shard] = true
			for _, entry := range shard.entries() {
				s.owner[entry] = whole
			}
		}
	}
	if len(folded) > 0 {
		s.variables = slices.DeleteFunc(s.variables, func(v *Variable) bool { return folded[v] })
	}
}

func shardOf(path string) (whole string, ok bool) {
	whole, _ = cutSuffix(path)
	if whole == path {
		return "", false
	}
	scope, leaf := cutLeaf(whole)
	if shardWords[leaf] && scope != "" {
		return scope, true
	}
	lower := strings.ToLower(scope)
	return whole, leafWords[leaf] == "kernel" &&
		slices.ContainsFunc(tableWords, func(word string) bool { return strings.Contains(lower, word) })
}

// joinedShape returns nil unless the variables are numbered from 0 and divide
// the rows of one table among themselves.
func joinedShape(shards []*Variable) checkpoint.Shape {
	first := shards[0].Shape
	if first.Elements() <= 0 || len(first) == 0 {
		return nil
	}
	whole := slices.Clone(first)
	for i, shard := range shards {
		if _, number := cutSuffix(shard.Path); number != i || len(shard.Shape) != len(first) ||
			!slices.Equal(shard.Shape[1:], first[1:]) || shard.Shape[0] > first[0] || shard.Shape[0] < first[0]-1 {
			return nil
		}
		if i > 0 {
			whole[0] += shard.Shape[0]
		}
	}
	return whole
}

// entries lists the variable's own entry and its companions'.
func (v *Variable) entries() []int {
	var all []int
	if v.entry >= 0 {
		all = append(all, v.entry)
	}
	for _, c := range v.companions {
		all = append(all, c.entry)
	}
	return all
}

// Shards returns the number of keys that hold the variable's rows.
func (v *Variable) Shards() int {
	return max(1, len(v.shards))
}

// IsLostStatistic reports whether it is a moving mean or variance without a
// source, in a layer whose other variables have one.
func (v *Variable) IsLostStatistic() bool {
	return !v.Used && strings.HasPrefix(v.leaf.stem.canon, "moving") && v.leaf.parent.free < v.leaf.parent.size
}

// IsNormalization reports whether it is a parameter of a normalization layer.
func (v *Variable) IsNormalization() bool {
	canon := v.leaf.stem.canon
	return canon == "gamma" || canon == "beta" || strings.HasPrefix(canon, "moving")
}

// Branch returns the outermost scope around an unpaired variable in which
// nothing is paired, or "" if its own layer has paired variables.
func (v *Variable) Branch() (path string) {
	for n := v.leaf.parent; n.parent != nil && n.free == n.size; n = n.parent {
		path = n.path
	}
	return path
}
