package repair

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfreconcile/tfreconcile/internal/array"
)

// Lossy reports whether the step loses saved values, or makes values up.
func (in *Inputs) Lossy(r *Resolved) bool {
	return r.Fill != "" || r.Action == Resize || r.narrows() ||
		slices.ContainsFunc(r.Vocabularies, func(number int) bool { return number >= 0 && in.Vocabularies[number].Dropped > 0 })
}

func (r *Resolved) narrows() bool {
	return r.Cast && array.Narrows(r.from.DType, r.DType)
}

// Detail says in a few words what the step does besides its action and keys.
func (r *Resolved) Detail() string {
	var parts []string
	switch r.Action {
	case Copy, Cast:
	case Initialize:
		parts = append(parts, fmt.Sprintf("%v %s", r.Shape, r.filling))
	case Split, Reshard:
		parts = append(parts, fmt.Sprintf("%v at %d on axis %d of %v", r.Shape, r.Offset, r.Axis, r.from.Shape))
	case Fuse:
		parts = append(parts, fmt.Sprintf("%v, joined on axis %d", r.Shape, r.Axis))
	default:
		change := fmt.Sprintf("%v to %v", r.from.Shape, r.Shape)
		if r.Offset > 0 || len(r.Sources) > 1 {
			change = fmt.Sprintf("%v from row %d on", r.Shape, r.Offset)
		}
		if parts = append(parts, change); len(r.Perm) > 2 {
			parts = append(parts, fmt.Sprintf("axes %v", r.Perm))
		}
		if r.Fill != "" {
			parts = append(parts, "new values "+r.filling)
		}
	}
	if r.Cast {
		parts = append(parts, fmt.Sprintf("%v to %v", r.from.DType, r.DType))
	}
	if r.Guessed {
		parts = append(parts, "a guess")
	}
	return strings.Join(parts, ", ")
}
