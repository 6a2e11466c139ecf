package cause

import (
	"slices"
	"strings"

	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/infer/names"
)

// change is one step from a source's path to its variable's.
type change struct {
	outer    *change
	kind     Kind   // or sizeInName
	from, to string // paths for a move, and otherwise single names
	at       string // the wanted path
	moved    *layer.Scope
}

// sizeInName is no cause of its own: the name spells out a size that changed.
const sizeInName Kind = "size in name"

// changesOf returns how a paired variable's name came about, the innermost change first.
func (f *finder) changesOf(v *match.Variable) *change {
	if known := f.changes[v.Index]; known != nil || !v.Used {
		return known
	}
	source := v.Sources[0]
	wanted, saved := v.Layer.Scope, source.Layer.Scope
	_, from := names.CutLast(source.Path)
	_, to := names.CutLast(v.Path)
	var found *change
	switch isLayerItself := v.Role == "" && source.Role == ""; {
	case v.Path == source.Path, v.Form == match.Cell:
	case v.Form >= match.Split: // its own name differs because it is another piece
		found = f.between(outerScope(wanted), outerScope(saved))
	case isLayerItself || from == to:
		found = f.ofLayer(wanted, saved)
	case v.Role == "" && wanted.Name.Automatic, source.Role == "" && saved.Name.Automatic: // no library's convention says Variable_4
		found = &change{kind: Scope, from: source.Path, to: v.Path}
	case wanted.Label() == v.Path || saved.Label() == source.Path || !isDirectlyIn(wanted, v.Path, to):
		found = &change{kind: Naming, from: source.Path, to: v.Path}
	default:
		found = &change{outer: f.ofLayer(wanted, saved), kind: Naming, from: from, to: to, at: v.Path}
	}
	f.changes[v.Index] = found
	return found
}

// isDirectlyIn reports whether a path is the scope's, a slash and the name.
func isDirectlyIn(scope *layer.Scope, path, name string) bool {
	return scope.Parent == nil || strings.TrimSuffix(strings.TrimPrefix(path, scope.Path), name) == "/"
}

// ofLayer is between for a variable's layer, which the variable before it often shares.
func (f *finder) ofLayer(wanted, saved *layer.Scope) *change {
	if f.lastLayer != wanted || f.lastChange.saved != saved {
		f.lastLayer, f.lastChange = wanted, scopeChange{saved, f.between(wanted, saved)}
	}
	return f.lastChange.change
}

func outerScope(scope *layer.Scope) *layer.Scope {
	if scope.Parent == nil {
		return scope
	}
	return scope.Parent
}

// between returns the changes that lead from a saved scope to a wanted one.
func (f *finder) between(wanted, saved *layer.Scope) *change {
	if wanted.Path == saved.Path {
		return nil
	}
	if known := f.scopeChanges[wanted]; known.saved == saved {
		return known.change
	}
	var found *change
	if wanted.Parent != nil && saved.Parent != nil && f.isSameName(wanted, saved) {
		found = f.between(wanted.Parent, saved.Parent)
		if kind := f.kindOfRename(wanted, saved); kind != "" {
			found = &change{outer: found, kind: kind, from: saved.Name.Text, to: wanted.Name.Text, at: wanted.Path}
		}
	} else {
		outerWanted, outerSaved := f.sharedScopes(wanted, saved)
		found = &change{outer: f.between(outerWanted, outerSaved), kind: kindOfMove(wanted, saved), from: saved.Path, to: wanted.Path, at: wanted.Path, moved: saved}
	}
	if len(wanted.Children) > 0 {
		f.scopeChanges[wanted] = scopeChange{saved, found}
	}
	return found
}

type scopeChange struct {
	saved *layer.Scope
	*change
}

func (f *finder) isSameName(wanted, saved *layer.Scope) bool {
	if wanted.Name.Automatic != saved.Name.Automatic && wanted.Parent.Name.Stem != saved.Parent.Name.Stem {
		return false // block3/conv1 did not become conv2d_15 by another number
	}
	return wanted.Name.Stem == saved.Name.Stem || names.SpelledAlike(wanted.Name.Text, saved.Name.Text)
}

// sharedScopes returns the nearest scopes around two that have one name, or the roots.
func (f *finder) sharedScopes(wanted, saved *layer.Scope) (*layer.Scope, *layer.Scope) {
	for w := wanted; ; w = w.Parent {
		for s := saved; s != nil; s = s.Parent {
			if (w != wanted || s != saved) && (w.Parent == nil) == (s.Parent == nil) && w.Name.Stem == s.Name.Stem {
				return w, s
			}
		}
	}
}

func (f *finder) kindOfRename(wanted, saved *layer.Scope) Kind {
	switch {
	case wanted.Name.Text == saved.Name.Text:
		return ""
	case wanted.Name.Numbers == saved.Name.Numbers, f.changesKeras:
		return Naming
	case !wanted.Name.Automatic && match.SpellsSizes(wanted, saved):
		return sizeInName
	case f.stacks.ofScope(wanted) != nil && !f.stacks.ofScope(wanted).isShuffled:
		return Depth
	case wanted.Outline != saved.Outline && !wanted.Name.Automatic:
		return Scope // resnet_v2_50 and resnet_v2_101
	}
	return Numbering
}

func kindOfMove(wanted, saved *layer.Scope) Kind {
	switch {
	case slices.Contains(names.Heirs(saved.Name.Text), wanted.Name.Text):
		return Layout
	case names.IsLibraryWrapper(saved.Name.Text), names.IsLibraryWrapper(wanted.Name.Text):
		return Naming
	}
	return Scope
}
