package reconcile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/internal/output/plain"
)

// ErrRefused is wrapped by the errors of [Plan.Err], and by those of [Plan.Apply]
// that come from the plan or from damaged sources.
var ErrRefused = errors.New("repair refused")

// PlanOptions says what a repair may do. With nil or the zero value it takes
// only sources of high confidence, and keeps every value.
type PlanOptions struct {
	// Options adjusts the comparison. Given both OldVocabs and NewVocabs, rows move
	// by token. With Strict, a warning is a refusal.
	Options
	// Accept is the lowest confidence that is acted on: [ConfidenceHigh], the default, or [ConfidenceMedium].
	Accept Confidence
	// Cast allows a change of dtype.
	Cast bool
	// Init fills what the checkpoint never had from the graph's own initializers.
	Init bool
	// Resize keeps the leading part of the wanted keys that match any of these
	// patterns, and fills the rest. Reinit drops their saved values and initializes
	// them. Patterns are those of [Options].Ignore, and one that matches nothing is
	// an error. A variable's slots and moving average go with it.
	Resize, Reinit []string
	// Layouts say how values are laid out. They outrank the graphs, and one that fits no key is an error.
	Layouts []Layout
	// PartitionStrategy says how tokens lie in the shards of the tables that no graph shows it for.
	PartitionStrategy PartitionStrategy
	// FillFrom is the path of a checkpoint that fresh values come from, usually one
	// of the newly built model. It allows all that Init does.
	FillFrom string
	// Seed decides the random values. Equal inputs and seeds give equal bytes.
	Seed uint64
}

// Layout says how the values of some variables are laid out, where no file shows it.
type Layout struct {
	// Pattern chooses wanted keys, as those of [PlanOptions].Resize do.
	Pattern string
	// Way is one of:
	//
	//	axes:1,0                the saved axis for each of the model's
	//	interleave:AXIS,BLOCKS  a flattened map's order, as [ChangeInterleave] changes it; or interleave:none
	//	heads:N                 a fused layer holds its parts in N groups, head by head; 1 for one part after the other
	//	gates:icfo              the order of the gates in a cell that has one kernel
	//	forget-bias:X           the saved LSTM added X more to its forget gate than the model's does
	//	tokens:AXIS,ROW         the vocabulary begins at this row of this axis; or tokens:none
	//	scale:X                 the saved momentum is multiplied by X
	//	trains:no               it is newly frozen, and the model's optimizer is not built yet; or trains:same
	Way string
}

// PartitionStrategy is how tokens lie in a table's shards.
type PartitionStrategy string

// The strategies of TensorFlow's embedding_lookup.
const (
	PartitionDiv PartitionStrategy = "div" // each shard holds a run of tokens
	PartitionMod PartitionStrategy = "mod" // tokens are dealt to the shards in turn
)

// Plan is a repair that is ready to be looked at, edited and applied. Encoded
// with encoding/json, it is what the fix command prints and [ReadPlan] reads.
type Plan struct {
	Schema int `json:"schema"`
	// Checkpoint is the output's prefix, once [Plan.Apply] has written it.
	Checkpoint string `json:"checkpoint"`
	// Fingerprint sums up the keys, dtypes and shapes of the checkpoint that the
	// plan is for. Unless it is empty, a checkpoint with another one is refused.
	Fingerprint string `json:"fingerprint"`

	Ignore       []string     `json:"ignore"`    // patterns of the wanted keys that need no step
	FillFrom     string       `json:"fill_from"` // the checkpoint of FillCheckpoint
	Seed         uint64       `json:"seed"`
	Vocabularies []Vocabulary `json:"vocabularies"`

	// Unmet, Dropped, Refusals and Warnings follow from the rest.
	Unmet    []string  `json:"unmet"`   // wanted keys without a step that fits
	Dropped  []string  `json:"dropped"` // saved keys that no step reads
	Refusals []Refusal `json:"refusals"`
	Warnings []Warning `json:"warnings"`

	Steps []Step `json:"steps"` // one for each key that is written

	inputs *planInputs
}

// Step makes one key of the output. Only Key, Action and what the action needs
// must be given; the dtype and shape are then the model's.
type Step struct {
	checkpoint.Tensor
	Action Action `json:"action"`
	// Sources are saved keys. Several are joined, in this order, along Axis.
	Sources []string `json:"sources"`
	Axis    int      `json:"axis,omitempty"`
	// Changes are made to the joined sources, in order, before the action. They go
	// with ActionConvert, ActionReshard, ActionRemap and ActionResize.
	Changes []Change `json:"changes,omitempty"`
	// Offset is where along Axis the key begins in its joined sources, once rows have moved.
	Offset int64 `json:"offset,omitempty"`
	// Perm holds, for ActionTranspose, the source's axis for each of the key's. A matrix needs none.
	Perm []int `json:"perm,omitempty"`
	// Vocabularies holds, for each axis, the index in [Plan].Vocabularies of the
	// tokens that it counts, or -1. It goes with ActionRemap and ActionResize.
	Vocabularies []int `json:"vocabularies,omitempty"`
	// TokenOffsets holds, for each axis, the row of its first token. With it an axis
	// may have more rows than tokens, and the others keep their order.
	TokenOffsets []int64 `json:"token_offsets,omitempty"`
	// ModShards deals the rows out to this many shards in turn, as
	// partition_strategy="mod" expects, before Offset is taken. TableRows is the
	// number of rows in all shards, if the key is only one of them.
	ModShards int64 `json:"mod_shards,omitempty"`
	TableRows int64 `json:"table_rows,omitempty"`
	// Cast allows the sources to have another dtype, with any action.
	Cast bool `json:"cast,omitempty"`
	// Fill is where values come from that no source has. The default is
	// FillInitializer for ActionInitialize, and otherwise FillRandom for floats
	// and FillZeros for other dtypes.
	Fill      Fill    `json:"fill,omitempty"`
	FillValue float64 `json:"fill_value,omitempty"` // for FillConstant

	// Guessed is true if the step rests on evidence of medium confidence.
	Guessed bool `json:"guessed,omitempty"`
	// Lossy is true if the step loses saved values or makes values up. It and
	// Detail, which is for people, follow from the rest.
	Lossy  bool   `json:"lossy,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// Action is what a step does.
type Action string

// The actions.
const (
	ActionCopy       Action = "copy"       // one source as it is, under any key
	ActionCast       Action = "cast"       // one source in another dtype
	ActionTranspose  Action = "transpose"  // one source with its axes in another order
	ActionReshape    Action = "reshape"    // one source's row-major elements in another shape
	ActionSplit      Action = "split"      // a range of one source
	ActionFuse       Action = "fuse"       // all of the joined sources
	ActionReshard    Action = "reshard"    // a range of the joined sources
	ActionRemap      Action = "remap"      // the same, with rows moved by token
	ActionResize     Action = "resize"     // the same, cut or filled at the end of any axis
	ActionInitialize Action = "initialize" // fresh values, with no source
	ActionConvert    Action = "convert"    // the joined sources after the step's changes
)

// Change is one thing that is done to a step's joined sources.
type Change struct {
	Op     ChangeOp         `json:"op"`
	Axis   int              `json:"axis,omitempty"`
	Order  []int            `json:"order,omitempty"`
	Shape  checkpoint.Shape `json:"shape,omitempty"`
	Offset int64            `json:"offset,omitempty"`
	Size   int64            `json:"size,omitempty"`
	Blocks int64            `json:"blocks,omitempty"`
	Values []float64        `json:"values,omitempty"`
}

// ChangeOp is what a change does.
type ChangeOp string

// The ops, and the fields that each takes.
const (
	ChangeTranspose  ChangeOp = "transpose"  // Order holds the old axis for each new one
	ChangeReshape    ChangeOp = "reshape"    // the row-major elements get Shape
	ChangeSlice      ChangeOp = "slice"      // Size places from Offset on along Axis are kept
	ChangeReorder    ChangeOp = "reorder"    // Axis is cut into equal blocks; Order holds the old block for each new one
	ChangeInterleave ChangeOp = "interleave" // Axis, or Size places of it from Offset on, is cut into Blocks blocks, which give one place each in turn
	ChangeAdd        ChangeOp = "add"        // Axis is cut into equal blocks, and each gets one of Values added
	ChangeScale      ChangeOp = "scale"      // every element is multiplied by the one of Values
	ChangeCount      ChangeOp = "count"      // Adam's power of the one of Values becomes the number of steps taken
	ChangePower      ChangeOp = "power"      // the reverse
)

// Fill is an origin of fresh values.
type Fill string

// The fills.
const (
	FillInitializer Fill = "initializer" // the variable's initializer in the graph
	FillRestored    Fill = "restored"    // the same, but the variables that it reads have their repaired values
	FillCheckpoint  Fill = "checkpoint"  // the same key of [Plan].FillFrom
	FillRandom      Fill = "random"      // uniform, with the mean and deviation of the kept values
	FillZeros       Fill = "zeros"       // all zero
	FillConstant    Fill = "constant"    // the step's FillValue
)

// Vocabulary is the checkpoint's vocabulary file and the model's, and what
// becomes of their tokens. A plan whose counts no longer hold is refused.
type Vocabulary struct {
	OldFile string `json:"old_file"`
	NewFile string `json:"new_file"`
	Kept    int    `json:"kept"`    // tokens in both files
	Moved   int    `json:"moved"`   // those of Kept that change their row
	New     int    `json:"new"`     // tokens only in NewFile
	Dropped int    `json:"dropped"` // tokens only in OldFile
	// OldForm and NewForm say in words how the files were read. Edits to them have no effect.
	OldForm string `json:"old_form,omitempty"`
	NewForm string `json:"new_form,omitempty"`
}

// Refusal is one reason why a plan cannot be applied.
type Refusal struct {
	Kind     RefusalKind `json:"kind"`
	Summary  string      `json:"summary"`
	Advice   string      `json:"advice"`   // one step on each line, with the flags that would help
	Evidence []string    `json:"evidence"` // a few lines for people
	Keys     []string    `json:"keys"`     // the steps or wanted keys that it is about, if any
	// Offers holds the choices of flags that Advice names. Each settles the refusal, once its words in capitals are replaced.
	Offers [][]string `json:"offers"`
}

// RefusalKind says what a refusal is about.
type RefusalKind string

// The kinds of refusal.
const (
	RefusalSource      RefusalKind = "source"       // which saved tensor holds a key's values is not certain
	RefusalLayout      RefusalKind = "layout"       // how its values are laid out is not known, or cannot be converted
	RefusalVocabulary  RefusalKind = "vocabulary"   // the vocabulary files are needed, or do not settle the rows
	RefusalSize        RefusalKind = "size"         // a size differs
	RefusalDType       RefusalKind = "dtype"        // a dtype differs
	RefusalFreshValues RefusalKind = "fresh_values" // a key or a part of one would start afresh
	RefusalDropped     RefusalKind = "dropped"      // saved values that the model needs would be lost
	RefusalPlan        RefusalKind = "plan"         // the plan does not fit its inputs
	RefusalModel       RefusalKind = "model"        // no output could be right for the model as it is given
	RefusalFiles       RefusalKind = "files"        // a source cannot be read or, with [Options].Verify, holds a NaN
	RefusalStrict      RefusalKind = "strict"       // there is a warning, and [Options].Strict is set
)

// The kinds of warning that only a repair gives.
const (
	WarningCast             WarningKind = "cast"              // a cast can change values, or did
	WarningResize           WarningKind = "resize"            // keeping the leading part is unlikely to be right
	WarningSavedGraph       WarningKind = "saved_graph"       // the graph that [Options].SavedGraph names is stale or damaged
	WarningUnbuiltOptimizer WarningKind = "unbuilt_optimizer" // its slots are right only if the same layers train as before
	WarningListing          WarningKind = "listing"           // the model is a paste, and may want more keys
	WarningStaleFile        WarningKind = "stale_file"        // a file beside the output belongs to another checkpoint
)

// Err returns nil if the plan can be applied. Otherwise it wraps [ErrRefused],
// and gives the refusals in words.
func (p *Plan) Err() error {
	if p == nil {
		return notMade("plan")
	}
	if len(p.Refusals) == 0 {
		return nil
	}
	reasons := make([]string, len(p.Refusals))
	for i, refusal := range p.Refusals {
		first, _, _ := strings.Cut(refusal.Advice, "\n")
		reasons[i] = fmt.Sprintf("%s (%s)", refusal.Summary, first)
	}
	return fmt.Errorf("%w: %s", ErrRefused, plain.Terminal(strings.Join(reasons, "; ")))
}
