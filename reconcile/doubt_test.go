package reconcile_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/graph"
	"github.com/tfreconcile/tfreconcile/reconcile"
)

// These tests hold answers that would be confident and wrong.

const unchanged = "../testdata/cases/mlp-unchanged/"

func summaries(report *reconcile.Report) (all []string) {
	for _, c := range report.Causes {
		all = append(all, string(c.Kind)+": "+c.Summary)
	}
	return all
}

func TestSizesAreBlamedOnTheRightLayer(t *testing.T) {
	report := compareSketches(t, "fc/kernel:20x7 out/kernel:7x10", "fc/kernel:8x7 out/kernel:7x4", nil)
	assert.ElementsMatch(t, []string{"input: 20 input features saved, 8 wanted", "head: 10 classes saved, 4 wanted"}, summaries(report))

	report = compareSketches(t, "dense/kernel:20x64 dense_1/kernel:64x10", "dense/kernel:20x128 dense_1/kernel:128x64 dense_2/kernel:64x10", nil)
	assert.Contains(t, summaries(report), "width: hidden size 64 saved, 128 wanted")
}

func TestOppositesAreNoCertainSource(t *testing.T) {
	const saved, wanted = "encoder/a/kernel:4x5 encoder/b/kernel:5x4", "decoder/a/kernel:4x5 decoder/b/kernel:5x4"
	assert.Equal(t, reconcile.ConfidenceMedium, compareSketches(t, saved, wanted, nil).Variables[0].Confidence)
	options := &reconcile.Options{Renames: []reconcile.Rename{{Old: "encoder", New: "decoder"}}}
	assert.Equal(t, reconcile.ConfidenceHigh, compareSketches(t, saved, wanted, options).Variables[0].Confidence)
}

func TestRemovedLayerIsUnusedThoughItsKeyIsWanted(t *testing.T) {
	report := compareSketches(t, "dense/kernel:20x8 dense_1/kernel:8x8 dense_2/kernel:8x3", "dense/kernel:20x8 dense_1/kernel:8x3", nil)
	assert.Equal(t, []reconcile.Warning{
		{Kind: reconcile.WarningUnusedWeights, Summary: "the model has no place for 1 saved weight: dense_1/kernel"},
	}, report.Warnings)
}

func TestLogAloneDoesNotProveAVariableNew(t *testing.T) {
	saved := planOpen(t, planCheckpoint(t, "dense/bias:4 dense/kernel:3x4 dense_1/bias:2 dense_1/kernel:4x2"))
	options := &reconcile.ExplainOptions{Checkpoint: saved}
	explanation, err := reconcile.Explain(t.Context(), strings.NewReader("NotFoundError: Key fc1/bias not found in checkpoint"), options)
	require.NoError(t, err)
	assert.Equal(t, reconcile.ConfidenceLow, explanation.Report.Variables[0].Confidence)
	assert.Contains(t, explanation.Report.Causes[0].Summary, "either new or saved under another name")
	assert.Contains(t, explanation.Report.Causes[0].Evidence, "saved, and named alike: dense/bias")

	explanation, err = reconcile.Explain(t.Context(), strings.NewReader("all is well"), options)
	require.NoError(t, err)
	assert.Equal(t, reconcile.WarningNotCompared, explanation.Warnings[0].Kind)
}

func TestOptionsThatWouldBeLostAreNamed(t *testing.T) {
	saved := planOpen(t, planCheckpoint(t, "w:1"))
	model, err := reconcile.OpenModel(t.Context(), unchanged+"model.meta", &graph.Options{OpsOnly: true})
	require.NoError(t, err)
	_, err = reconcile.Compare(t.Context(), saved, model, nil)
	assert.ErrorContains(t, err, "ops only")

	model, err = reconcile.OpenModel(t.Context(), unchanged+"model.meta", nil)
	require.NoError(t, err)
	_, err = reconcile.Compare(t.Context(), saved, model, &reconcile.Options{Saver: "save_1"})
	assert.ErrorContains(t, err, "another saver")

	_, err = planRead(t, `{"schema": 1, "steps": []}`, saved.Prefix(), "w:1", &reconcile.PlanOptions{Resize: []string{"w"}})
	assert.ErrorContains(t, err, "edit its steps")

	report := compareSketches(t, "a/w:1 b/w:1", "a/w:1", &reconcile.Options{Ignore: []string{"b/*", "b/w", "a"}})
	require.Len(t, report.Notes, 1)
	assert.Contains(t, report.Notes[0], `"a" matches nothing`)
}

func TestErrorsMeanOneThing(t *testing.T) {
	saved := planOpen(t, planCheckpoint(t, "w:1"))
	model, err := reconcile.NewModel([]checkpoint.Tensor{{Key: "w"}})
	require.NoError(t, err)
	report, err := reconcile.Compare(t.Context(), saved, model, nil)
	require.NoError(t, err)
	assert.ErrorIs(t, report.Err(), reconcile.ErrUnknown)
	assert.NotErrorIs(t, report.Err(), reconcile.ErrMismatch)

	_, err = reconcile.NewPlan(t.Context(), saved, model, &reconcile.PlanOptions{FillFrom: t.TempDir()})
	assert.ErrorIs(t, err, fs.ErrNotExist)
	assert.NotErrorIs(t, err, checkpoint.ErrNoCheckpoint)
}
