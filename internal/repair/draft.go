package repair

import (
	"context"
	"slices"
	"sync"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/internal/format/graphdef"
	"github.com/tfreconcile/tfreconcile/internal/infer/cause"
	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/infer/wiring"
	"github.com/tfreconcile/tfreconcile/internal/output/advice"
	"github.com/tfreconcile/tfreconcile/internal/text/glob"
	"github.com/tfreconcile/tfreconcile/internal/verdict"
)

// Pairing is what the comparison found.
type Pairing struct {
	Saved, Wanted []layer.Entry // Wanted parallels Inputs.Wants
	Match         *match.Result
	Outcomes      []verdict.Outcome
	Causes        []cause.Cause
	// What the graphs show. Each may be nil.
	SavedWiring, WantedWiring *wiring.Graph
	SavedGraph                func() *graphdef.Model                   // it is read only if an optimizer's settings are needed
	MomentumRates             func(*graphdef.Model) map[string]float64 // it may read the graph again
	// Matches reports whether any of the patterns names the entry.
	Matches func(patterns *glob.Set, entry *layer.Entry) bool
}

// Permissions are what the user allows beyond steps that are sure and keep every value.
type Permissions struct {
	Medium, Cast, Init bool
	Resize, Reinit     []string
	Layouts            []Layout
	Strategy           wiring.Strategy // for the tables whose graph shows none
}

// obstacle is a reason why a key gets no step. One key can have several.
type obstacle int

const (
	unrelated       obstacle = iota
	unsettled                // its source has low confidence
	guessed                  // its source has medium confidence
	otherVocabulary          // it has another number of tokens
	doubtfulTokens           // one of its axes may or may not count tokens
	unknownOrientation
	unknownFlatten
	otherJoin
	unknownHeads
	unknownGates
	unknownForgetBias
	unknownTokenRows
	unknownScale
	unknownStrategy
	otherSize
	otherDType
	neverSaved
	noFreshValues
	noStartingValue // a slot has new rows
	lostCount       // an optimizer's count of steps would start afresh beside its slots
	halfState       // some of a weight's slots would start afresh, and saved ones are left over
	misfit          // no action makes it from its source
	obstacles
)

// drafter is the working state of one Draft.
type drafter struct {
	*Inputs
	*Pairing
	allowed        Permissions
	resize, reinit []bool // for each wanted entry, or nil
	statements     []*statement
	kinds          map[int][]cause.Kind

	pairs                   []match.Pair // the matcher's, with the tables that only the graphs show
	tables                  map[*match.Table]*table
	weights                 []*weight
	weightOf                map[*match.Variable]*weight
	loose                   map[int]*weight // by entry, for state that belongs to no weight
	fitted                  []bool          // for each vocabulary: some axis has its tokens
	halfKept                map[*match.Variable]bool
	counters                counters
	mayBeRegrouped          func() bool
	savedRates, wantedRates func() map[string]float64 // of momentum, by weight

	blocked          [obstacles][]int
	reasons          map[int]string  // for an entry that Resolve refused
	stopped          bool            // the current entry has an obstacle
	doubts           map[int][]doubt // for an entry that one of them blocks
	resized, unmoved []int           // the entries that are warned of
	presumesTraining bool            // slots are written by position for an optimizer that is not built yet
	unplaced         []int           // the saved slots that wait for the user to say which weights train
}

// Draft makes a step for each wanted key that the permissions allow one for, and
// says why the others have none. A pattern that matches nothing is an error.
func Draft(ctx context.Context, in *Inputs, pairing *Pairing, allowed Permissions) ([]Step, []Refusal, []Warning, error) {
	d, err := newDrafter(in, pairing, allowed)
	if err != nil {
		return nil, nil, nil, err
	}
	d.counters.verify(ctx, d)
	steps := make([]Step, 0, len(d.Wanted))
	for i := range d.Wanted {
		if ctx.Err() != nil {
			return nil, nil, nil, ctx.Err()
		}
		if step, ok := d.step(i); ok {
			steps = append(steps, step)
		}
	}
	deferred, lost := d.deferredSteps(steps)
	if err := d.idleStatement(); err != nil {
		return nil, nil, nil, err
	}
	return append(steps, deferred...), slices.Concat(d.refusals(), d.sayLostSlots(lost), d.sayUnplacedSlots()), d.warnings(), nil
}

func newDrafter(in *Inputs, pairing *Pairing, allowed Permissions) (d *drafter, err error) {
	d = &drafter{
		Inputs: in, Pairing: pairing, allowed: allowed, pairs: pairing.Match.Pairs,
		tables: map[*match.Table]*table{}, reasons: map[int]string{}, doubts: map[int][]doubt{},
	}
	d.mayBeRegrouped = sync.OnceValue(d.dropsWhatItLacks)
	d.savedRates = sync.OnceValue(func() map[string]float64 { return d.momentumRates(d.SavedGraph()) })
	d.wantedRates = sync.OnceValue(func() map[string]float64 { return d.momentumRates(d.Graph) })
	d.joinLookups()
	d.surveyWeights()
	d.surveyCounters()
	if d.resize, err = d.choose(advice.Resize, allowed.Resize); err != nil {
		return nil, err
	}
	if d.reinit, err = d.choose(advice.Reinit, allowed.Reinit); err != nil {
		return nil, err
	}
	d.halfKept = d.halfKeptState()
	if err := d.readStatements(); err != nil {
		return nil, err
	}
	d.settleLayouts()
	return d, nil
}

func (d *drafter) block(i int, why obstacle) {
	if d.stopped = true; !d.has(i, why) {
		d.blocked[why] = append(d.blocked[why], i)
	}
}

func (d *drafter) fail(i int, why obstacle, err error) {
	d.block(i, why)
	d.reasons[i] = err.Error()
}

// step notes all of an entry's obstacles, so that one refusal can name every flag that is needed.
func (d *drafter) step(i int) (step Step, ok bool) {
	pair := &d.pairs[i]
	d.stopped = false
	switch {
	case d.reinit != nil && d.reinit[i]:
		step = d.fresh(i)
	case len(pair.Sources) == 0 && d.Match.Unrelated:
		d.block(i, unrelated)
	case d.counters.isAwaited(d, i):
		step = d.count(i)
	case pair.Role == layer.Slot && d.halfKept[pair.Variable]:
		d.block(i, halfState)
	case pair.Confidence == match.Low:
		d.block(i, unsettled)
	case len(pair.Sources) == 0:
		// That the checkpoint never had it is only a guess if its key holds values, or if unused kernels hold just as many.
		isGuess := pair.Confidence == match.Medium && d.Outcomes[i].Read >= 0 || pair.Role == layer.Weight && d.mayBeRegrouped()
		if isGuess && !d.allowed.Medium {
			d.block(i, guessed)
		}
		if !d.allowed.Init && d.Filler == nil {
			d.block(i, neverSaved)
		}
		step = d.fresh(i)
		step.Guessed = isGuess
	default:
		isGuess := pair.Confidence == match.Medium && !d.mayStartAverage(pair)
		if isGuess && !d.allowed.Medium {
			d.block(i, guessed)
		}
		step = d.derived(i)
		step.Guessed = step.Guessed || isGuess
	}
	return step, !d.stopped
}

// mayStartAverage reports whether the user allows fresh values, and an entry is a moving average
// that was never saved. Such an average starts as a copy of its restored weight.
func (d *drafter) mayStartAverage(pair *match.Pair) bool {
	return (d.allowed.Init || d.Filler != nil) && pair.StandIn && pair.Role == layer.Average && pair.Variable.Confidence == match.High
}

func (d *drafter) fresh(i int) Step {
	step, err := d.initialization(i)
	if err != nil {
		d.fail(i, noFreshValues, err)
	}
	return step
}

// initialization starts a variable from the restored ones that its initializer reads, if any.
// Otherwise it prefers the checkpoint that the user gave to the graph's initializer.
func (d *drafter) initialization(i int) (Step, error) {
	step := Step{Tensor: checkpoint.Tensor{Key: d.Wanted[i].Key}, Action: Initialize, Fill: FromInitializer}
	if d.readsVariables(i) {
		step.Fill = FromRestored
	} else if _, ok := d.Filler.find(step.Key); ok {
		step.Fill = FromCheckpoint
	}
	_, err := d.Resolve(step)
	if err != nil && d.Filler != nil && step.Fill != FromCheckpoint {
		step.Fill = FromCheckpoint
		_, err = d.Resolve(step)
	}
	return step, err
}

// readsVariables reports whether an entry's initializer takes the values of other variables.
func (d *drafter) readsVariables(i int) bool {
	_, reads, err := d.restoredInitializer(d.Wanted[i].Tensor)
	return err == nil && len(reads) > 0
}

// kindsOf returns the causes that changed an entry's sizes.
func (d *drafter) kindsOf(i int) []cause.Kind {
	if d.kinds == nil {
		d.kinds = map[int][]cause.Kind{}
		for _, c := range d.Causes {
			if slices.Contains([]cause.Kind{cause.Vocabulary, cause.Width, cause.Head, cause.InputSize}, c.Kind) {
				for _, entry := range c.Entries {
					d.kinds[entry] = append(d.kinds[entry], c.Kind)
				}
			}
		}
	}
	return d.kinds[i]
}

func (d *drafter) onlyVocabulary(i int) bool {
	return slices.Equal(d.kindsOf(i), []cause.Kind{cause.Vocabulary})
}
