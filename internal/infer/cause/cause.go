// Package cause turns a pairing into root causes: one for each changed setting,
// with its evidence and the next steps, the safest first.
package cause

import (
	"cmp"
	"slices"
	"sync"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/internal/format/objects"
	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/infer/wiring"
	"github.com/tfreconcile/tfreconcile/internal/verdict"
)

// Kind names a cause, as the JSON does.
type Kind string

// The kinds of cause.
const (
	Scope           Kind = "scope"
	Numbering       Kind = "numbering"
	Naming          Kind = "naming"
	Vocabulary      Kind = "vocabulary"
	Width           Kind = "width"
	Depth           Kind = "depth"
	Head            Kind = "head"
	InputSize       Kind = "input"
	Layout          Kind = "layout"
	DType           Kind = "dtype"
	TrainingState   Kind = "training_state"
	MovingAverage   Kind = "moving_average"
	KeyStyle        Kind = "key_style"
	NewVariables    Kind = "new_variables"
	WrongCheckpoint Kind = "wrong_checkpoint"
	Files           Kind = "files"
)

// maxEvidence is how many lines of evidence one list takes.
const maxEvidence = 5

// Input is everything that is known of a restore that goes wrong.
type Input struct {
	Saved, Wanted []layer.Entry
	Verdict       *verdict.Result
	Match         *match.Result
	Wiring        *wiring.Graph           // the model's, or nil
	VariableName  func(wanted int) string // of the variable that a key fills, if known
	Damage        []checkpoint.Damage     // to tensors that are read, or are sources
}

// Cause is one finding.
type Cause struct {
	Kind     Kind
	Summary  string
	Evidence []string
	Advice   []string
	Rules    []Rule
	Entries  []int  // the wanted entries that it breaks
	Sizes    []Size // for a changed setting, the most widely used first
}

// finder gathers the entries of each kind of cause.
type finder struct {
	Input
	entries         map[Kind][]int
	program         program
	changesKeyStyle bool
	changesKeras    bool
	isRenumbered    func() bool
	hasNewLayers    func() bool

	branches     branches
	stacks       stacks
	settings     []*setting
	sizeKinds    map[*match.Variable][]Kind
	changes      []*change // for each wanted variable, once it is asked for
	scopeChanges map[*layer.Scope]scopeChange
	lastLayer    *layer.Scope
	lastChange   scopeChange
}

// program is the style of the program that restores, which advice must fit.
type program uint8

const (
	withSaver program = iota
	withObjects
	withKerasFiles
)

func programOf(wanted []layer.Entry) program {
	switch {
	case !layer.IsObjectBased(wanted):
		return withSaver
	case layer.IsFromKeras(wanted):
		return withKerasFiles
	}
	return withObjects
}

// writers word each kind of cause.
var writers = map[Kind]func(*finder, *Cause){
	Scope: (*finder).scope, Numbering: (*finder).numbering, Naming: (*finder).naming, KeyStyle: (*finder).style,
	Vocabulary: (*finder).vocabulary, Width: (*finder).width, Head: (*finder).head, InputSize: (*finder).input,
	Depth: (*finder).depth, NewVariables: (*finder).newVariables, WrongCheckpoint: (*finder).wrongCheckpoint,
	TrainingState: (*finder).trainingState, MovingAverage: (*finder).movingAverage,
	Layout: (*finder).layout, DType: (*finder).dtype, Files: (*finder).files,
}

// refusalKinds gives the cause of each refusal that no single key explains.
var refusalKinds = map[verdict.Refusal]Kind{
	verdict.LegacySlots: TrainingState, verdict.NoObjectGraph: KeyStyle, verdict.NeedsV1: Files, verdict.OtherFormat: KeyStyle,
}

// Find returns the causes, the weightiest first, and for each wanted entry the
// index of its main cause, or -1.
func Find(in Input) (causes []Cause, main []int) {
	f := &finder{
		Input: in, entries: map[Kind][]int{}, program: programOf(in.Wanted), branches: findBranches(in.Match),
		changesKeyStyle: layer.DifferInKeyStyle(in.Saved, in.Wanted), changesKeras: changesKeras(in.Saved, in.Wanted),
		sizeKinds: map[*match.Variable][]Kind{}, changes: make([]*change, len(in.Match.Wanted)), scopeChanges: map[*layer.Scope]scopeChange{},
	}
	f.changesKeyStyle = f.changesKeyStyle || in.Verdict.Refusal == verdict.OtherFormat
	f.isRenumbered = sync.OnceValue(f.hasRenumberedWeights)
	f.hasNewLayers = sync.OnceValue(func() bool { return slices.ContainsFunc(f.branches.unpaired, func(b branch) bool { return b.wanted }) })
	f.stacks = findStacks(in.Match, f.branches)
	f.settings = f.collectSettings()
	f.classifySettings()

	mainKinds := f.blameAll()
	if kind, ok := refusalKinds[in.Verdict.Refusal]; ok {
		f.raise(kind)
	}
	if len(in.Damage) > 0 {
		f.raise(Files)
	}
	if len(f.entries) == 0 {
		f.raise(WrongCheckpoint)
	}
	for kind, entries := range f.entries {
		causes = append(causes, Cause{Kind: kind, Entries: entries})
	}
	for i := range causes {
		writers[causes[i].Kind](f, &causes[i])
	}
	slices.SortFunc(causes, func(a, b Cause) int {
		return cmp.Or(gravity[b.Kind]-gravity[a.Kind], len(b.Entries)-len(a.Entries), cmp.Compare(a.Kind, b.Kind))
	})
	main = make([]int, len(mainKinds))
	for i, kind := range mainKinds {
		main[i] = slices.IndexFunc(causes, func(c Cause) bool { return c.Kind == kind })
	}
	if k := in.Match.Contrast; k != nil && main[k.Wanted.Main().Value()] >= 0 {
		c := &causes[main[k.Wanted.Main().Value()]]
		c.Evidence = slices.Insert(c.Evidence, 0, f.contrast(k))
	}
	return causes, main
}

// gravity ranks what must be dealt with first, and what may not matter at all.
var gravity = map[Kind]int{Files: 2, WrongCheckpoint: 1, TrainingState: -1}

func (f *finder) raise(kind Kind) {
	if _, ok := f.entries[kind]; !ok {
		f.entries[kind] = nil
	}
}

// Title is an entry's key, or the names of the Keras layers that lead to it, or
// an object's path as Python spells it and its own name.
func Title(e *layer.Entry) string {
	if e.Object == nil || e.IsFromKeras() {
		return e.Label()
	}
	if e.Object.Name == "" {
		return objects.Dotted(e.Object.Path)
	}
	return objects.Dotted(e.Object.Path) + " (" + e.Object.Name + ")"
}
