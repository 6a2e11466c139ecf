// Package layer groups one side's keys into the units that are matched. Slots,
// averages and shards are folded onto their variable, variables into layers,
// and layers into a tree of scopes.
package layer

import (
	"slices"
	"strings"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/internal/format/objects"
	"github.com/tfreconcile/tfreconcile/internal/infer/names"
)

// Entry is one key of either side.
type Entry struct {
	checkpoint.Tensor
	Object *objects.Value // nil for a name-based key
	Order  int            // grows in the order of creation; 0 if not known
}

// Label returns the entry's key, or its object's path.
func (e *Entry) Label() string {
	if e.Object != nil && e.Object.Path != "" {
		return e.Object.Path
	}
	return e.Key
}

// SlotName returns a slot's own name, as its library spells it.
func (e *Entry) SlotName() string {
	if e.Object != nil {
		return e.Object.Slot
	}
	_, name := names.CutSlot(e.Key)
	return name
}

// Role is what a key holds.
type Role uint8

// The roles.
const (
	Weight  Role = iota
	Slot         // an optimizer's companion of a weight
	Average      // a weight's moving average
	Counter      // training state that belongs to no weight
)

// Variable is a weight with its companions.
type Variable struct {
	Index int // in Side.Variables
	Path  string
	Shape checkpoint.Shape // summed over shards
	Order int
	Role  names.Role
	Layer *Layer

	Entry int // -1 if only companions or shards are present
	*Attachments
}

// Attachments are the other keys of a variable.
type Attachments struct {
	Companions []Companion
	Shards     []*Variable
}

// unattached is shared by all variables without attachments, which saves a large model a tenth of its memory.
var unattached = &Attachments{}

// Lone returns a variable that is a layer by itself, on no side.
func Lone(path string, shape checkpoint.Shape) *Variable {
	v := &Variable{Path: path, Shape: shape, Attachments: unattached}
	v.Layer = &Layer{Variables: []*Variable{v}}
	return v
}

// Options says how to read a side.
type Options struct {
	ByName bool // objects go by their variables' names, not their paths
	Blind  bool // signatures leave shapes out, since a side has none
}

// Side is the checkpoint or the model.
type Side struct {
	Entries   []Entry
	Roles     []Role      // for each entry
	Owners    []*Variable // for each entry; nil for a Counter, and the whole variable for a shard
	Counters  []int       // entries
	Variables []*Variable
	Layers    []*Layer // in the order of the tree
	Scopes    []*Scope // likewise; the first is the root

	options Options
}

// Group reads a side.
func Group(entries []Entry, options Options) *Side {
	options.ByName = options.ByName && hasDistinctNames(entries)
	s := &Side{Entries: entries, Roles: make([]Role, len(entries)), Owners: make([]*Variable, len(entries)), options: options}
	s.Variables = make([]*Variable, 0, len(entries))
	var companions []int
	for i := range entries {
		switch e := &entries[i]; {
		case e.Object != nil && e.Object.Owner != "", e.Object == nil && mayBeSlot(s.Path(i)):
			companions = append(companions, i)
		case e.Object != nil && e.Object.State || s.CounterName(i) != "":
			s.addCounter(i)
		default:
			s.addVariable(i)
		}
	}
	s.attachCompanions(companions)
	s.foldShards()
	s.plantTree()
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

// Root returns the scope that holds all others.
func (s *Side) Root() *Scope { return s.Scopes[0] }

// Path is the name that an entry is matched by.
func (s *Side) Path(entry int) string {
	switch e := &s.Entries[entry]; {
	case e.Object == nil:
		return strings.TrimSuffix(e.Key, ":0")
	case s.options.ByName && !e.Object.State:
		return e.Object.Name
	default:
		return e.Object.Path
	}
}

// CounterName returns what kind of training state an entry is, or "". All but a random seed are scalars.
func (s *Side) CounterName(entry int) string {
	switch e := &s.Entries[entry]; {
	case len(e.Shape) == 0:
		return names.Counter(s.Path(entry))
	case len(e.Shape) == 1 && (names.IsSeed(s.Path(entry)) || e.Object != nil && names.IsSeed(e.Object.Name)):
		return "seed"
	}
	return ""
}

func (s *Side) addVariable(entry int) *Variable {
	v := &Variable{Path: s.Path(entry), Shape: s.Entries[entry].Shape, Order: s.Entries[entry].Order, Entry: entry, Attachments: unattached}
	s.Variables, s.Owners[entry] = append(s.Variables, v), v
	return v
}

func (s *Side) addCounter(entry int) {
	s.Roles[entry], s.Counters = Counter, append(s.Counters, entry)
}

// Value returns the entry that holds the variable's values: its own, its first
// shard's or, where only that is present, its average.
func (v *Variable) Value() int {
	switch {
	case len(v.Shards) > 0:
		return v.Shards[0].Value()
	case v.Entry < 0:
		return v.Companions[0].Entry
	}
	return v.Entry
}

// DifferInKeyStyle reports whether only one side is object-based, or only one an export's numbered list.
func DifferInKeyStyle(a, b []Entry) bool {
	return IsObjectBased(a) != IsObjectBased(b) || IsListed(a) != IsListed(b)
}

// IsListed reports whether the entries belong to what Keras's export() writes.
func IsListed(entries []Entry) bool {
	return slices.ContainsFunc(entries, func(e Entry) bool { return e.Object != nil && e.Object.Listed })
}

// IsObjectBased reports whether the entries belong to an object graph.
func IsObjectBased(entries []Entry) bool {
	for i := range entries {
		if entries[i].Object != nil {
			return true
		}
	}
	return false
}

// IsFromKeras reports whether the entry is a dataset in one of Keras's own files.
// Its key tells a place, and its object's path the names of its layers.
func (e *Entry) IsFromKeras() bool { return e.Object != nil && !objects.IsKey(e.Key) }

// IsFromKeras reports whether the entries are those of one of Keras's own files.
func IsFromKeras(entries []Entry) bool {
	return len(entries) > 0 && !slices.ContainsFunc(entries, func(e Entry) bool { return !e.IsFromKeras() })
}

// Cell returns the scope of the recurrent cell that a weight lies in, also as its gates or its projection, or "".
func (v *Variable) Cell() string {
	path := v.Path
	for range 2 {
		path, _ = names.CutLast(path)
		if _, name := names.CutLast(path); names.IsSingleCell(name) {
			return path
		}
	}
	return ""
}

// JoinsState reports whether a weight is the one kernel of a cell for both its inputs and its state, as in tf.nn.rnn_cell.
func (v *Variable) JoinsState() bool {
	return len(v.Shape) >= 2 && v.Cell() != "" && v.Layer.Find(names.RecurrentKernel) == nil
}
