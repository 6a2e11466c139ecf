package cause

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/infer/names"
	"github.com/tfreconcile/tfreconcile/internal/infer/wiring"
)

// Size is one number of the model's configuration that changed.
type Size struct {
	Saved, Wanted int64
}

func (s Size) growth() int64 { return s.Wanted - s.Saved }

// use is a set of the things that an axis of a variable can count.
type use uint8

const (
	asInput  use = 1 << iota // features that a layer takes
	asOutput                 // features that a layer gives
	asHidden                 // what only an inner size can be: a normalization, an embedding's width, a cell's state
	asWindow                 // a kernel's extent
	asTokens                 // an embedding's rows
	asPositions
)

// setting is a changed size, with all its uses.
type setting struct {
	Size
	uses      use
	variables []*match.Variable
	// firstInput and firstOutput are the creation orders of its first uses, or 0.
	firstInput, firstOutput int
	counts                  map[wiring.Count]bool // what the model's graph shows its axes to count
	kind                    Kind
	follows                 bool // it is a multiple of another setting, or a sum with one
}

// collectSettings lists each distinct change of size, the smallest first.
func (f *finder) collectSettings() (all []*setting) {
	index := map[Size]*setting{}
	for _, v := range f.Match.Wanted {
		if v.Form != match.Resized {
			continue
		}
		for axis, wanted := range v.Shape {
			size := Size{v.Sources[0].Shape[axis], wanted}
			if size.growth() == 0 || min(size.Saved, size.Wanted) < 0 {
				continue
			}
			if index[size] == nil {
				index[size] = &setting{Size: size, counts: map[wiring.Count]bool{}}
				all = append(all, index[size])
			}
			count := f.Wiring.Counts(f.Wanted[v.Value()].Key, axis)
			index[size].note(v, f.useOf(v.Variable, axis, count))
			if count != wiring.NotShown {
				index[size].counts[count] = true
			}
		}
	}
	for _, s := range all[:min(len(all), maxSettings)] {
		if f.Match.Partial {
			f.borrowUses(s)
		}
	}
	slices.SortFunc(all, func(a, b *setting) int { return cmp.Or(cmp.Compare(a.Saved, b.Saved), cmp.Compare(a.Wanted, b.Wanted)) })
	return all
}

// useOf takes the graph's word, and goes by names and shapes without it.
func (f *finder) useOf(v *layer.Variable, axis int, count wiring.Count) use {
	last := len(v.Shape) - 1
	isTable := (last == 1 || last == 2) && names.IsEmbedding(v.Path)
	isLookup := strings.HasSuffix(v.Path, "-values") // the rows of a lookup table
	switch {
	case isLookup, count == wiring.RowWidth, v.Layer.Kind == layer.Norm && count != wiring.ModelOutputs, isRecurrent(v) && (axis == last || v.Role != names.Kernel):
		return asHidden
	case count == wiring.ModelInputs, count == wiring.InnerInputs:
		return asInput
	case count == wiring.ModelOutputs, count == wiring.InnerOutputs:
		return asOutput
	case isTable && axis == last:
		return asHidden
	case count == wiring.Positions, (isTable || count == wiring.Tokens) && names.IsPositional(v.Path):
		return asPositions
	case isTable, count == wiring.Tokens:
		return asTokens
	case last == 1 && v.Layer.StoresOutputsFirst():
		return []use{asOutput, asInput}[axis]
	case axis == last, last == 1 && names.IsTransitions(v.Path):
		return asOutput
	case axis == last-1:
		return asInput
	}
	return asWindow
}

func isRecurrent(v *layer.Variable) bool {
	scope := v.Layer.Scope
	return v.Layer.Kind == layer.Recurrent || names.IsCell(scope.Name.Text) || scope.Parent != nil && names.IsCell(scope.Parent.Name.Text)
}

func (s *setting) note(v *match.Variable, u use) {
	s.uses |= u
	if len(s.variables) == 0 || s.variables[len(s.variables)-1] != v {
		s.variables = append(s.variables, v)
	}
	if u == asInput {
		s.firstInput = earliest(s.firstInput, v.Order)
	} else {
		s.firstOutput = earliest(s.firstOutput, v.Order)
	}
}

// countsOnly reports whether the graph shows the size to count this, and nothing else.
func (s *setting) countsOnly(count wiring.Count) bool {
	return s.counts[count] && len(s.counts) == 1
}

// earliest takes 0 for an order that is not known.
func earliest(a, b int) int {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// borrowUses looks at the checkpoint for the layers that a partial model does not show.
func (f *finder) borrowUses(s *setting) {
	for _, v := range f.Match.Saved {
		if axis := slices.Index(v.Shape, s.Saved); len(v.Shape) >= 2 && axis >= len(v.Shape)-2 {
			s.uses |= f.useOf(v.Variable, axis, wiring.NotShown)
		}
	}
}

// settingsOf lists the settings of one kind that follow from no other, those that touch the most variables first.
func (f *finder) settingsOf(kind Kind) []*setting {
	all := slices.DeleteFunc(slices.Clone(f.settings), func(s *setting) bool { return s.kind != kind })
	own := slices.DeleteFunc(slices.Clone(all), func(s *setting) bool { return s.follows })
	if len(own) == 0 {
		own = all
	}
	slices.SortStableFunc(own, func(a, b *setting) int { return len(b.variables) - len(a.variables) })
	return own
}
