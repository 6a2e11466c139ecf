package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/tfreconcile/tfreconcile/internal/format/graphdef"
	"github.com/tfreconcile/tfreconcile/internal/infer/wiring"
	"github.com/tfreconcile/tfreconcile/internal/output/advice"
	"github.com/tfreconcile/tfreconcile/internal/repair"
	"github.com/tfreconcile/tfreconcile/internal/store"
)

// NewPlan works out how to write a checkpoint that the model restores. An error
// means that there is no answer; a repair that is refused is in the Plan. The
// checkpoint must stay open until the plan has been applied.
func NewPlan(ctx context.Context, saved *Checkpoint, model *Model, options *PlanOptions) (*Plan, error) {
	options = orDefault(options)
	if err := options.validate(); err != nil {
		return nil, err
	}
	// The plan verifies the sources that it reads, so the comparison need not. Where
	// there are no values to read, Verify stays set, for analyze to refuse it.
	comparison := options.Options
	comparison.Verify = options.Verify && (options.IndexOnly || !saved.hasValues())
	a, err := analyze(ctx, saved, model, &comparison)
	if err != nil {
		return nil, err
	}
	a.options.Verify = options.Verify
	inputs := newPlanInputs(a)
	p := &Plan{
		Schema: schema, Fingerprint: inputs.fingerprint, Ignore: append([]string{}, options.Ignore...),
		FillFrom: options.FillFrom, Seed: options.Seed, Vocabularies: []Vocabulary{}, inputs: inputs,
	}
	for i := range a.vocabularies {
		v := &a.vocabularies[i]
		p.inputs.mappings[[2]string{v.old.Path, v.new.Path}] = &v.mapping
		p.Vocabularies = append(p.Vocabularies, Vocabulary{OldFile: v.old.Path, NewFile: v.new.Path})
	}
	err = p.withInputs(ctx, func(in *repair.Inputs) error {
		if err := a.withGraphs(ctx, func(pairing *repair.Pairing) error { return p.draft(ctx, in, pairing, options) }); err != nil {
			return err
		}
		return p.survey(ctx, in)
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (o *PlanOptions) validate() error {
	if o.Accept != "" && o.Accept != ConfidenceHigh && o.Accept != ConfidenceMedium {
		return fmt.Errorf("cannot accept %q: choose %s or %s, and settle a guess among equals with a rename", o.Accept, ConfidenceHigh, ConfidenceMedium)
	}
	if o.Loader == LoaderWarmStart {
		return fmt.Errorf("a warm start needs another map, not another checkpoint: check prints it with %s", advice.Emit.With(string(PythonAssignmentMap)))
	}
	if s := o.PartitionStrategy; s != "" && s != PartitionDiv && s != PartitionMod {
		return fmt.Errorf("there is no partition strategy %q: choose %s or %s", s, PartitionDiv, PartitionMod)
	}
	if len(o.OldVocabs) != len(o.NewVocabs) || slices.Contains(o.OldVocabs, "") || slices.Contains(o.NewVocabs, "") {
		return fmt.Errorf("moving rows by token takes the checkpoint's vocabulary and the model's, in pairs; got %d old and %d new",
			len(o.OldVocabs), len(o.NewVocabs))
	}
	return nil
}

func (o *PlanOptions) permissions() repair.Permissions {
	allowed := repair.Permissions{
		Medium: o.Accept == ConfidenceMedium, Cast: o.Cast, Init: o.Init, Resize: o.Resize, Reinit: o.Reinit,
		Strategy: wiring.Strategy(o.PartitionStrategy),
	}
	for _, layout := range o.Layouts {
		allowed.Layouts = append(allowed.Layouts, repair.Layout(layout))
	}
	return allowed
}

func (p *Plan) draft(ctx context.Context, in *repair.Inputs, pairing *repair.Pairing, options *PlanOptions) error {
	a := p.inputs.analysis
	steps, refusals, warnings, err := repair.Draft(ctx, in, pairing, options.permissions())
	if err != nil {
		return err
	}
	p.Steps = make([]Step, len(steps))
	for i := range steps {
		p.Steps[i] = publicStep(&steps[i])
	}
	doubts := slices.DeleteFunc(a.warnings(a.leftovers()), func(w Warning) bool {
		return !slices.Contains([]WarningKind{WarningMatchedByKey, WarningSuspectSource, WarningUnusedWeights}, w.Kind)
	})
	if note := a.wirings.saved.note; note != "" && options.SavedGraph != "" {
		doubts = append(doubts, Warning{WarningSavedGraph, note})
	}
	p.inputs.refusals, p.inputs.warnings = refusals, append(doubts, publicWarnings(warnings)...)
	return nil
}

func (a *analysis) pairing() *repair.Pairing {
	return &repair.Pairing{
		Saved: a.saved, Wanted: a.wanted, Match: a.match, Outcomes: a.restore.Outcomes, Causes: a.causes,
		Matches: matches, SavedGraph: func() *graphdef.Model { return nil },
	}
}

// withGraphs calls use with a pairing that has the two graphs, which show how values are laid out.
// It also returns the error of reading a graph again, which happens only if use asks for it.
func (a *analysis) withGraphs(ctx context.Context, use func(*repair.Pairing) error) (err error) {
	pairing := a.pairing()
	if pairing.SavedWiring, err = a.wiringOf(ctx, a.checkpoint); err != nil {
		return err
	}
	if pairing.WantedWiring, err = a.wiringOf(ctx, a.model); err != nil {
		return err
	}
	var readErr error
	if pairing.SavedWiring != nil {
		pairing.SavedGraph = sync.OnceValue(func() *graphdef.Model {
			g, err := a.checkpoint.SavedGraph(ctx, store.Of(a.options.FS), a.options.SavedGraph)
			readErr = cmp.Or(readErr, err)
			return g
		})
	}
	pairing.MomentumRates = func(g *graphdef.Model) map[string]float64 {
		rates, err := g.MomentumRates(ctx)
		readErr = cmp.Or(readErr, err)
		return rates
	}
	err = use(pairing)
	return cmp.Or(readErr, err)
}

func publicStep(s *repair.Step) Step {
	step := Step{
		Tensor: s.Tensor, Action: Action(s.Action), Sources: s.Sources, Axis: s.Axis, Offset: s.Offset, Perm: slices.Clone(s.Perm),
		Vocabularies: s.Vocabularies, Cast: s.Cast, Fill: Fill(s.Fill), FillValue: s.FillValue, Guessed: s.Guessed,
		TokenOffsets: s.TokenOffsets, ModShards: s.ModShards, TableRows: s.TableRows,
	}
	for _, c := range s.Changes {
		step.Changes = append(step.Changes, Change{
			ChangeOp(c.Op), c.Axis, slices.Clone(c.Order), slices.Clone(c.Shape), c.Offset, c.Size, c.Blocks, slices.Clone(c.Values),
		})
	}
	step.Shape = slices.Clone(s.Shape)
	if s.Sources == nil {
		step.Sources = []string{}
	}
	return step
}

func (s *Step) internal() repair.Step {
	step := repair.Step{
		Tensor: s.Tensor, Action: repair.Action(s.Action), Sources: s.Sources, Axis: s.Axis, Offset: s.Offset, Perm: s.Perm,
		Vocabularies: s.Vocabularies, Cast: s.Cast, Fill: repair.Fill(s.Fill), FillValue: s.FillValue, Guessed: s.Guessed,
		TokenOffsets: s.TokenOffsets, ModShards: s.ModShards, TableRows: s.TableRows,
	}
	for _, c := range s.Changes {
		step.Changes = append(step.Changes, repair.Change{
			Op: repair.Op(c.Op), Axis: c.Axis, Order: c.Order, Shape: c.Shape, Offset: c.Offset, Size: c.Size, Blocks: c.Blocks, Values: c.Values,
		})
	}
	return step
}

func publicWarnings(warnings []repair.Warning) []Warning {
	public := make([]Warning, len(warnings))
	for i, w := range warnings {
		public[i] = Warning{WarningKind(w.Kind), w.Summary}
	}
	return public
}
