package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/internal/format/objects"
	"github.com/tfreconcile/tfreconcile/internal/infer/cause"
	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/infer/wiring"
	"github.com/tfreconcile/tfreconcile/internal/side"
	"github.com/tfreconcile/tfreconcile/internal/text/glob"
	"github.com/tfreconcile/tfreconcile/internal/verdict"
)

// analysis is everything that is known of one restore. Reports and plans are views of it.
type analysis struct {
	checkpoint *side.Side
	model      *side.Side
	options    Options
	loader     Loader
	warm       warmStart // under LoaderWarmStart
	export     string    // the SavedModel's folder, if both sides are its own

	ignored       *glob.Set
	wants         []verdict.Want  // the model's, without the ignored
	saved, wanted []layer.Entry   // wanted parallels wants
	restore       *verdict.Result // its Read indexes saved
	match         *match.Result
	wirings       wirings
	scrambled     map[*match.Variable]bool // tables whose tokens the model looks for in other rows
	damage        []checkpoint.Damage      // to tensors that are read, or are sources
	nonFinite     []NonFinite              // of the tensors that were verified
	readsDamage   bool
	vocabularies  []vocabulary
	causes        []cause.Cause
	mainCause     []int   // for each wanted entry, or -1
	atBest        Verdict // what a cause that no key shows leads to, or ""
}

func newAnalysis(saved *Checkpoint, model *Model, options *Options) (*analysis, error) {
	switch {
	case saved == nil || saved.side == nil:
		return nil, fmt.Errorf("the checkpoint was not opened: %w", fs.ErrInvalid)
	case model == nil || model.side == nil:
		return nil, fmt.Errorf("the model was not opened: %w", fs.ErrInvalid)
	}
	return &analysis{checkpoint: saved.side, model: model.side, options: *options, loader: options.Loader}, nil
}

func analyze(ctx context.Context, saved *Checkpoint, model *Model, options *Options) (*analysis, error) {
	a, err := newAnalysis(saved, model, options)
	if err != nil {
		return nil, err
	}
	if options.Verify && (options.IndexOnly || a.checkpoint.Reader == nil) {
		return nil, errors.New("verifying needs the data shards, so it goes with neither a listing nor the index alone")
	}
	stages := []func(context.Context) error{a.judge, a.pair, a.inspectFiles, a.readVocabularies, a.findCauses, a.inspectTables, a.inspectExport}
	for _, stage := range stages {
		if err := cmp.Or(stage(ctx), ctx.Err()); err != nil {
			return nil, err
		}
	}
	return a, nil
}

// judge applies the loader's rules, and lists both sides for the stages after it.
func (a *analysis) judge(ctx context.Context) (err error) {
	if err := checkChoice(a.model.Choice, &a.options); err != nil {
		return err
	}
	if a.checkpoint, err = a.checkpoint.WithObjects(ctx, a.options.IndexOnly); err != nil {
		return err
	}
	a.export = a.ownExport()
	if a.loader == LoaderWarmStart {
		if err := a.prepareWarmStart(ctx); err != nil {
			return err
		}
	}
	a.ignored = glob.Compile(a.options.Ignore)
	a.listWanted()
	if err := a.load(ctx); err != nil {
		return err
	}
	a.listSaved(entriesOf(a.checkpoint.Tensors, a.checkpoint, a.model))
	return nil
}

func (a *analysis) pair(ctx context.Context) (err error) {
	in := match.Input{Saved: a.saved, Wanted: a.wanted, Read: make([]int, len(a.wanted)), Partial: a.model.Partial}
	for i, outcome := range a.restore.Outcomes {
		in.Read[i] = outcome.Read
		misfits := outcome.Read >= 0 && outcome.Status != verdict.OK && !verdict.Compatible(a.wanted[i].Shape, a.saved[outcome.Read].Shape)
		if misfits || a.restore.Guessed { // a guess at what the loader reads is no evidence
			in.Read[i] = -1
		}
	}
	for _, rename := range a.options.Renames {
		in.Renames = append(in.Renames, match.Rename(rename))
	}
	var readErr error
	in.Graphs = sync.OnceValues(func() (wanted, saved *wiring.Graph) {
		wanted, saved, readErr = a.bothWirings(ctx)
		return wanted, saved
	})
	var updatesErr error
	in.Updates = sync.OnceValues(func() (wanted, saved [][]string) {
		wanted, saved, updatesErr = a.bothUpdates(ctx)
		return wanted, saved
	})
	a.match, err = match.Run(ctx, in)
	return cmp.Or(readErr, updatesErr, err)
}

// inspectFiles finds damage and NaNs in the tensors that matter.
func (a *analysis) inspectFiles(ctx context.Context) error {
	reader := a.checkpoint.Reader
	if reader == nil || a.options.IndexOnly {
		return nil
	}
	damage, err := reader.Verify(ctx, &checkpoint.VerifyOptions{SizesOnly: true})
	if err != nil || len(damage) == 0 && !a.options.Verify && !a.checkpoint.ByKey {
		return err
	}
	isRead := a.keysThatMatter()
	options := &checkpoint.VerifyOptions{Keys: []string{}, SizesOnly: !a.options.Verify && !a.checkpoint.ByKey, Progress: a.options.Progress}
	for key := range isRead {
		options.Keys = append(options.Keys, key)
	}
	var counts []checkpoint.NonFinite
	if a.damage, counts, err = reader.Inspect(ctx, options); err != nil {
		return err
	}
	if a.options.Verify {
		a.nonFinite = judgeNonFinite(a.checkpoint, counts)
	}
	a.readsDamage = slices.ContainsFunc(a.damage, func(d checkpoint.Damage) bool { return isRead[d.Key] })
	return nil
}

// keysThatMatter returns the saved keys that are read or are a source. A key's value is true if the loader reads it.
func (a *analysis) keysThatMatter() map[string]bool {
	isRead := map[string]bool{}
	for _, pair := range a.match.Pairs {
		for _, source := range pair.Sources {
			isRead[a.saved[source].Key] = false
		}
	}
	for _, outcome := range a.restore.Outcomes {
		if outcome.Read >= 0 {
			isRead[a.saved[outcome.Read].Key] = true
		}
	}
	if _, ok := a.checkpoint.Reader.Lookup(objects.GraphKey); ok {
		if a.loader != LoaderSaver || a.restore.ByName || !a.restore.Clean() || a.model.NeedsObjectGraph {
			isRead[objects.GraphKey] = true
		}
	}
	return isRead
}

func (a *analysis) findCauses(ctx context.Context) error {
	if a.loader == LoaderWarmStart {
		a.followWarmStart()
	}
	if !a.restore.Clean() || a.readsDamage || a.isMisled() {
		g, err := a.wiringForSizes(ctx)
		if err != nil {
			return err
		}
		a.causes, a.mainCause = cause.Find(cause.Input{
			Saved: a.saved, Wanted: a.wanted, Verdict: a.restore, Match: a.match, Wiring: g, Damage: a.damage,
			VariableName: func(i int) string { return a.wants[i].Variable },
		})
	}
	if a.loader == LoaderWarmStart {
		a.explainWarmStart()
	}
	return nil
}

// isMisled reports whether the loader provably fills some variable from another's tensor.
// A warm start is judged by its map instead, in explainWarmStart.
func (a *analysis) isMisled() bool {
	for i, outcome := range a.restore.Outcomes {
		if a.loader != LoaderWarmStart && cause.Misled(outcome, &a.match.Pairs[i]) {
			return true
		}
	}
	return false
}

// addCause records a cause that the pairing of keys does not show. It comes first, and
// is the main cause of its entries.
func (a *analysis) addCause(c cause.Cause, leadsTo Verdict) {
	if a.mainCause == nil {
		a.mainCause = slices.Repeat([]int{-1}, len(a.wanted))
	}
	for i, main := range a.mainCause {
		if main >= 0 {
			a.mainCause[i]++
		}
	}
	for _, i := range c.Entries {
		a.mainCause[i] = 0
	}
	a.causes, a.atBest = slices.Insert(a.causes, 0, c), leadsTo
}
