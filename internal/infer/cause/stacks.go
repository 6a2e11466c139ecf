package cause

import (
	"slices"
	"strings"

	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/output/fold"
)

// stack is a family of numbered layers that gained or lost members.
type stack struct {
	wanted, saved layer.Family
	added         []*layer.Scope // of wanted
	removed       []*layer.Scope // of saved
	isShuffled    bool           // its members come in another order, which no change of depth accounts for
}

// stacks are the changes of depth.
type stacks struct {
	all      []*stack
	byFamily map[familyName]*stack // of either side
}

type familyName struct {
	parent *layer.Scope
	stem   string
}

// ofScope returns the stack that a scope is a member of, or nil.
func (s stacks) ofScope(scope *layer.Scope) *stack {
	return s.byFamily[familyName{scope.Parent, scope.Name.Stem}]
}

// findStacks looks for unpaired scopes whose siblings are paired. More
// normalization layers alone make no net deeper.
func findStacks(result *match.Result, b branches) stacks {
	found := stacks{byFamily: map[familyName]*stack{}}
	for _, branch := range b.unpaired {
		k := found.ofScope(branch.Scope)
		if k == nil {
			if k = b.stackAround(branch.Scope, branch.wanted); k == nil {
				continue
			}
			found.all, k.isShuffled = append(found.all, k), b.isShuffled(k.wanted)
			for _, member := range []*layer.Scope{k.wanted[0], k.saved[0]} {
				found.byFamily[familyName{member.Parent, member.Name.Stem}] = k
			}
		}
		if branch.wanted {
			k.added = append(k.added, branch.Scope)
		} else {
			k.removed = append(k.removed, branch.Scope)
		}
	}
	if result.Partial || !slices.ContainsFunc(found.all, func(k *stack) bool { return k.changedWeights() > 0 }) {
		return stacks{}
	}
	return found
}

// changedWeights counts the matrices that were added or removed.
func (k *stack) changedWeights() (count int) {
	for _, scope := range slices.Concat(k.added, k.removed) {
		for _, l := range scope.Layers {
			if l.Kind == layer.Matrix || l.Kind == layer.Recurrent {
				count++
			}
		}
	}
	return count
}

// pattern names the stack's members, with * for their numbers.
func (k *stack) pattern() string {
	last := k.wanted[len(k.wanted)-1]
	if len(k.wanted) == 1 {
		last = k.saved[len(k.saved)-1]
	}
	name := strings.ReplaceAll(string(fold.AppendSkeleton(nil, last.Name.Text)), "0", "*")
	if strings.Count(name, "*") > strings.Count(last.Name.Numbers, ".")+1 { // the 2 of conv2d is none of its numbers
		name = strings.TrimRight(last.Name.Text, "0123456789") + "*"
	}
	return strings.TrimSuffix(last.Path, last.Name.Text) + name
}

// branches knows which scopes of either side hold a paired variable.
type branches struct {
	partners map[*layer.Scope]*layer.Scope // nil for a scope that holds one but has no counterpart itself
	searched map[familyName]bool
	unpaired []branch
}

// branch is an outermost scope in which nothing is paired.
type branch struct {
	*layer.Scope
	wanted bool
}

func findBranches(result *match.Result) branches {
	b := branches{partners: map[*layer.Scope]*layer.Scope{}, searched: map[familyName]bool{}}
	unused := 0
	for _, side := range [][]*match.Variable{result.Wanted, result.Saved} {
		for _, v := range side {
			if !v.Used {
				unused++
			}
		}
	}
	if unused == 0 {
		return b
	}
	for _, v := range result.Wanted {
		for _, source := range v.Sources {
			b.pair(v.Layer.Scope, source.Layer.Scope)
		}
	}
	for i, side := range [][]*match.Variable{result.Wanted, result.Saved} {
		seen := map[*layer.Scope]bool{nil: true}
		for _, v := range side {
			if scope := b.around(v.Variable); !seen[scope] {
				seen[scope], b.unpaired = true, append(b.unpaired, branch{scope, i == 0})
			}
		}
	}
	return b
}

// pair marks two layers' scopes, and those around them level by level.
func (b branches) pair(wanted, saved *layer.Scope) {
	for _, own := range [][2]*layer.Scope{{wanted, saved}, {saved, wanted}} {
		for scope, other := own[0], own[1]; scope != nil; scope = scope.Parent {
			if _, known := b.partners[scope]; known {
				break
			}
			if b.partners[scope] = other; other != nil {
				other = other.Parent
			}
		}
	}
}

// around returns the outermost scope around a variable in which nothing is paired, or nil.
func (b branches) around(v *layer.Variable) (outermost *layer.Scope) {
	for scope := v.Layer.Scope; scope.Parent != nil && len(b.partners) > 0; scope = scope.Parent {
		if _, paired := b.partners[scope]; paired {
			break
		}
		outermost = scope
	}
	return outermost
}

// isShuffled reports whether a wanted family's counterparts are in another order than its members.
func (b branches) isShuffled(family layer.Family) bool {
	var last *layer.Scope
	for _, member := range family {
		if partner := b.partners[member]; partner != nil {
			if last != nil && partner.Parent == last.Parent && partner.Name.Stem == last.Name.Stem && partner.Index < last.Index {
				return true
			}
			last = partner
		}
	}
	return false
}

// stackAround returns the two families around an unpaired scope, if a sibling is paired.
func (b branches) stackAround(scope *layer.Scope, isWanted bool) *stack {
	name := familyName{scope.Parent, scope.Name.Stem}
	if b.searched[name] {
		return nil
	}
	b.searched[name] = true
	own := scope.Parent.Family(name.stem)
	for _, sibling := range own {
		if partner := b.partners[sibling]; partner != nil && partner.Parent != nil {
			others := partner.Parent.Family(partner.Name.Stem)
			if isWanted {
				return &stack{wanted: own, saved: others}
			}
			return &stack{wanted: others, saved: own}
		}
	}
	return nil
}
