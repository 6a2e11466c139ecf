package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/graph"
	"github.com/tfreconcile/tfreconcile/internal/side"
	"github.com/tfreconcile/tfreconcile/internal/store"
)

// maxLooks is how often a path is opened that changes while it is read. Training
// may rotate a checkpoint away, and the path then leads to the next.
const maxLooks = 3

// Check opens a checkpoint and a model, as [OpenCheckpoint] and [OpenModel] do,
// and compares them. An error means that there is no answer; a restore that
// goes wrong is in the Report. One export as both paths is the same as [CheckExport].
func Check(ctx context.Context, checkpointPath, modelPath string, options *Options) (*Report, error) {
	options = orDefault(options)
	if files := store.Of(options.FS); files.Same(checkpointPath, modelPath) {
		folder, err := side.FindExport(files, modelPath)
		if err != nil {
			return nil, err
		}
		if folder != "" {
			return checkExport(ctx, folder, options)
		}
	}
	aheadCtx, stop := context.WithCancel(ctx)
	var reading sync.WaitGroup
	defer reading.Wait()
	defer stop()
	saved, model, err := open(ctx, checkpointPath, modelPath, options, func(saved *Checkpoint) {
		if options.SavedGraph == "" {
			saved.side = saved.side.ReadingAhead(aheadCtx, &reading)
		}
	})
	if err != nil {
		return nil, err
	}
	for look := 1; ; look++ {
		report, err := Compare(ctx, saved, model, options)
		saved.Close()
		if !errors.Is(err, checkpoint.ErrChanged) || look == maxLooks {
			return report, err
		}
		var reopenErr error
		if saved, reopenErr = OpenCheckpointFS(ctx, options.FS, checkpointPath); reopenErr != nil {
			// It stays ErrChanged: a checkpoint that was just there is no fresh start.
			return nil, cmp.Or(ctx.Err(), err)
		}
	}
}

// Compare predicts the restore of a checkpoint into a model, and explains what goes wrong.
func Compare(ctx context.Context, saved *Checkpoint, model *Model, options *Options) (*Report, error) {
	a, err := analyze(ctx, saved, model, preferWarmStart(saved, model, options))
	if err != nil {
		return nil, err
	}
	report := a.report()
	a.pointToScan(ctx, report)
	if err := cmp.Or(a.suggestFix(ctx, report), ctx.Err()); err != nil {
		return nil, err
	}
	return report, nil
}

// Open opens a checkpoint and a model at once, as [Check] does. The caller closes
// the checkpoint.
func Open(ctx context.Context, checkpointPath, modelPath string, options *Options) (*Checkpoint, *Model, error) {
	return open(ctx, checkpointPath, modelPath, orDefault(options), func(*Checkpoint) {})
}

// open calls opened as soon as the checkpoint is open, which is mostly long before the model is.
func open(ctx context.Context, checkpointPath, modelPath string, options *Options, opened func(*Checkpoint)) (*Checkpoint, *Model, error) {
	var saved *Checkpoint
	var savedErr error
	var opening sync.WaitGroup
	opening.Go(func() {
		if saved, savedErr = OpenCheckpointFS(ctx, options.FS, checkpointPath); savedErr == nil {
			opened(saved)
		}
	})
	model, err := OpenModelFS(ctx, options.FS, modelPath, &graph.Options{Saver: options.Saver, Tags: options.Tags})
	opening.Wait()
	if side.IsDamage(savedErr) {
		if step := scanAdvice(ctx, store.Of(options.FS), checkpointPath); step != "" {
			savedErr = fmt.Errorf("%w; %s", savedErr, step)
		}
	}
	// The model's error comes first, so that "no checkpoint yet" cannot hide it.
	if err = cmp.Or(err, savedErr); err != nil {
		if saved != nil {
			saved.Close()
		}
		return nil, nil, err
	}
	return saved, model, nil
}
