// Package match infers which saved tensor holds each wanted variable's values.
//
// The layer is the unit. Steps run from the strongest evidence to the weakest,
// and each proposes sources for layers that are still open (steps.go lists
// them). A step only says what speaks for and against a source; judge alone
// turns that into a confidence. Slots, averages and shards then follow their
// variable.
package match

import (
	"context"

	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
)

// Rename says that a saved scope or key is a wanted one.
type Rename struct {
	Old, New string
}

// Input is the two sides, and what the loader makes of them.
type Input struct {
	Saved, Wanted []layer.Entry
	// Read holds, for each wanted entry, the saved entry that the loader reads
	// and whose shape fits, or -1.
	Read    []int
	Renames []Rename
	// Partial says that the model wants more than Wanted, so that an absent sibling means nothing.
	Partial bool
	Graphs  Graphs  // may be nil
	Updates Updates // may be nil
}

// Result is the pairing.
type Result struct {
	Pairs      []Pair       // for each wanted entry
	SavedRoles []layer.Role // for each saved entry
	SavedOwner []*Variable  // for each saved entry; nil for a layer.Counter
	// Wanted and Saved are in the order of layer.Variable.Index.
	Wanted, Saved []*Variable
	// Unrelated is true if the sides have too little in common to guess from.
	Unrelated bool
	Rebuilt   bool // the model holds several copies of what was saved
	Partial   bool // as in Input
	// Suspects are wanted scopes that the loader fills although another saved
	// scope is as likely to hold their trained values.
	Suspects []Choice
	Contrast *Contrast // set if the wiring shows the loader to read another layer
	// Twins are the wanted layers that only an automatic number tells from another of their shape.
	Twins []*layer.Layer
	// Rewired are the wanted layers whose wiring speaks against their source, though it shows no other.
	Rewired []*layer.Layer
}

// Pair is the answer for one wanted entry.
type Pair struct {
	Sources    []int     // saved entries, in the order in which they join
	Variable   *Variable // nil for a layer.Counter
	Table      *Table    // set if either side holds the variable in shards
	Offset     int64     // where the entry starts in its joined sources, along Variable.Axis
	Role       layer.Role
	Confidence Confidence
	Evidence   Evidence // what speaks for the sources
	StandIn    bool     // a weight stands in for its average, or the reverse
	Respelled  bool     // a slot or counter has another name than its source
	Misread    bool     // the wiring shows that the loader reads another layer, even where the source is a guess
}

// Table lists the entries whose rows, in order, make up one variable or slot.
type Table struct {
	Saved, Wanted []int
}

// Variable is a weight with its companions, and for a wanted one its pairing.
type Variable struct {
	*layer.Variable
	Sources    []*Variable // several if it was fused
	Choice     *Choice     // set if a rename would settle it
	Axis       int         // for Split and Fused
	Form       Form
	Confidence Confidence // of Sources, or of having none
	Used       bool       // it has a source, or is one

	grounds Grounds
	offset  int64 // for Split
}

// Choice is a wanted scope or variable that the evidence leaves open.
type Choice struct {
	Wanted     string
	Candidates []string // the saved ones that fit it, the likeliest first; never Wanted itself
}

// Run pairs the sides. Its errors are the context's, or a rename that fits nothing.
func Run(ctx context.Context, in Input) (*Result, error) {
	result, err := runBestWay(ctx, in)
	if err == nil {
		result.pairCopies(in)
	}
	return result, err
}

func runBestWay(ctx context.Context, in Input) (*Result, error) {
	if !layer.DifferInKeyStyle(in.Saved, in.Wanted) {
		return run(ctx, in, false)
	}
	// Between key styles, either the variables' names or their paths may be what stayed.
	byName, nameErr := run(ctx, in, true)
	byPath, pathErr := run(ctx, in, false)
	if nameErr != nil || pathErr == nil && byPath.certainty() > byName.certainty() {
		return byPath, pathErr
	}
	return byName, nil
}

func (r *Result) certainty() (sum int) {
	for _, pair := range r.Pairs {
		if len(pair.Sources) > 0 {
			sum += 1 + int(pair.Confidence)
		}
	}
	return sum
}
