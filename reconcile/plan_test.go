package reconcile_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfreconcile/tfreconcile/reconcile"
)

func TestPlanRenamesAllAtOnce(t *testing.T) {
	options := &reconcile.PlanOptions{}
	options.Renames = []reconcile.Rename{{Old: "a", New: "b"}, {Old: "b", New: "a"}, {Old: "c", New: "d"}, {Old: "d", New: "e"}}
	plan := planOf(t, planCheckpoint(t, "a/w:1 b/w:1 c/w:1 d/w:1 spare:"), "a/w:1 b/w:1 d/w:1 e/w:1", options)
	assert.Equal(t, map[string]any{"a/w": []float32{200}, "b/w": []float32{100}, "d/w": []float32{300}, "e/w": []float32{400}}, repairOf(t, plan))
	assert.Equal(t, []string{"spare"}, plan.Dropped)
}

func TestPlanChangesLayoutsAndTakesSlotsAlong(t *testing.T) {
	for name, c := range map[string]struct {
		saved, wanted string
		values        map[string][]float32
	}{
		"transpose": {"fc/kernel:2x3 fc/kernel/Momentum:2x3", "fc/kernel:3x2 fc/kernel/Momentum:3x2",
			map[string][]float32{"fc/kernel": {100, 103, 101, 104, 102, 105}, "fc/kernel/Momentum": {200, 203, 201, 204, 202, 205}}},
		"reshape": {"fc/kernel:2x2 fc/kernel/Momentum:2x2", "fc/kernel:1x1x2x2 fc/kernel/Momentum:1x1x2x2",
			map[string][]float32{"fc/kernel": {100, 101, 102, 103}, "fc/kernel/Momentum": {200, 201, 202, 203}}},
		"split": {"at/qkv/kernel:2x3", "at/query/kernel:2x1 at/key/kernel:2x1 at/value/kernel:2x1",
			map[string][]float32{"at/query/kernel": {100, 103}, "at/key/kernel": {101, 104}, "at/value/kernel": {102, 105}}},
		"fuse": {"at/key/kernel:2x1 at/query/kernel:2x1 at/value/kernel:2x1", "at/qkv/kernel:2x3",
			map[string][]float32{"at/qkv/kernel": {200, 100, 300, 201, 101, 301}}},
		"reshard": {"emb/weights_0:2x1 emb/weights_1:2x1 emb/weights_2:1x1", "emb/weights_0:3x1 emb/weights_1:2x1",
			map[string][]float32{"emb/weights_0": {100, 101, 200}, "emb/weights_1": {201, 300}}},
	} {
		t.Run(name, func(t *testing.T) {
			options := &reconcile.PlanOptions{Accept: reconcile.ConfidenceMedium, PartitionStrategy: reconcile.PartitionDiv}
			if strings.HasPrefix(c.saved, "at/") {
				options.Layouts = []reconcile.Layout{{Pattern: "at/*", Way: "heads:1"}}
			}
			plan := planOf(t, planCheckpoint(t, c.saved), c.wanted, options)
			written := repairOf(t, plan)
			for key, values := range c.values {
				assert.Equal(t, values, written[key], key)
			}
			assert.False(t, slices.ContainsFunc(plan.Steps, func(s reconcile.Step) bool { return s.Lossy }))
		})
	}
}

func TestPlanNamesEveryFlagThatIsNeeded(t *testing.T) {
	saved := planCheckpoint(t, "fc/kernel:4x5 fc/bias:5 logits/kernel:5x2 logits/bias:2 global_step:")
	plan := planOf(t, saved, "fc/kernel:4x5 fc/kernel/Momentum:4x5 fc/bias:5 logits/kernel:5x3 logits/bias:3 global_step::int64", nil)
	repairRefused(t, plan, "--cast", "--fill-from FRESH_CHECKPOINT")
	assert.Equal(t, []string{"fc/kernel/Momentum", "global_step", "logits/bias", "logits/kernel"}, plan.Unmet)
	assert.Regexp(t, `(?s)--reinit 'logits/\*'.*--resize 'logits/\*'`, planText(t, plan))
}

func TestPlanRefusesWhatNoFlagOfItsOwnAllows(t *testing.T) {
	everything := &reconcile.PlanOptions{Accept: reconcile.ConfidenceMedium, Cast: true, Init: true, Resize: []string{"*"}}
	repairRefused(t, planOfCase(t, "siamese", everything), "--rename left=")
	repairRefused(t, planOf(t, "../testdata/cases/word2vec-corpus/ckpt", "../testdata/cases/cnn-resume/model.meta", everything), "another model")
	repairRefused(t, planOf(t, planCheckpoint(t, "a/kernel:9x4 a/bias:4 fc/kernel:4x5"), "a/kernel:9x4 a/bias:4 fc/kernel:3x3x3", everything), "another number of axes")
	repairRefused(t, planOf(t, planCheckpoint(t, "fc/kernel:2"), "fc/kernel:2:string", everything), "float32 cannot be cast to string")
	repairRefused(t, planOfCase(t, "mlp-one-more", &reconcile.PlanOptions{Init: true}), "--accept medium")

	everything.Ignore, everything.Resize = []string{"*"}, nil
	repairRefused(t, planOfCase(t, "mlp-unchanged", everything), "nothing to write")
}

func TestPlanOptionErrors(t *testing.T) {
	saved, model := planSides(t, planCheckpoint(t, "fc/kernel:2"), "fc/kernel:2")
	for words, options := range map[string]reconcile.PlanOptions{
		`reinit "fc": it matches none`: {Reinit: []string{"fc"}},
		`resize "x*": it matches none`: {Resize: []string{"*", "x*"}},
		`cannot accept "low"`:          {Accept: reconcile.ConfidenceLow},
		"1 old and 0 new":              {Options: reconcile.Options{OldVocabs: []string{"a"}}},
		"the checkpoint to fill from":  {FillFrom: t.TempDir()},
	} {
		_, err := reconcile.NewPlan(t.Context(), saved, model, &options)
		assert.ErrorContains(t, err, words)
	}
}

func TestPlanCastWarnsOfNarrowingAndOverflow(t *testing.T) {
	saved, options := planCheckpoint(t, "a:2 b:2"), &reconcile.PlanOptions{Cast: true}
	plan := planOf(t, saved, "a:2:float64 b:2:int8", options)
	assert.Equal(t, map[string]any{"a": []float64{100, 101}, "b": []int8{127, 127}}, repairOf(t, plan))
	assert.Equal(t, []bool{false, true}, []bool{plan.Steps[0].Lossy, plan.Steps[1].Lossy})
	require.Len(t, plan.Warnings, 2)
	assert.Contains(t, plan.Warnings[0].Summary, "int8 does not hold every float32 value")
	assert.Regexp(t, "^2 values overflowed.* in b$", plan.Warnings[1].Summary)

	options.Strict = true
	repairRefused(t, planOf(t, saved, "a:2:float64 b:2:int8", options), "--strict")
}

func TestPlanResizeKeepsTheLeadingPart(t *testing.T) {
	saved := planCheckpoint(t, "logits/kernel:3x2 logits/kernel/Momentum:3x2")
	const wanted = "logits/kernel:2x4 logits/kernel/Momentum:2x4"
	options := &reconcile.PlanOptions{Resize: []string{"logits/kernel"}, Accept: reconcile.ConfidenceMedium}
	plan := planOf(t, saved, wanted, options)
	written := repairOf(t, plan)
	assert.Equal(t, []float32{200, 201, 0, 0, 202, 203, 0, 0}, written["logits/kernel/Momentum"])
	kernel := written["logits/kernel"].([]float32)
	assert.Equal(t, []float32{100, 101, 102, 103}, slices.Concat(kernel[:2], kernel[4:6]))
	fresh := slices.Sorted(slices.Values(slices.Concat(kernel[2:4], kernel[6:])))
	assert.Len(t, slices.Compact(fresh), 4)
	assert.True(t, fresh[0] >= 100 && fresh[3] <= 103, "the row that was cut off sets no scale: %v", fresh)
	assert.Contains(t, planText(t, plan), "otherwise use --reinit")

	assert.Equal(t, written, repairOf(t, planOf(t, saved, wanted, options)))
	options.Seed = 1
	assert.NotEqual(t, written, repairOf(t, planOf(t, saved, wanted, options)))
	options.FillFrom = planCheckpoint(t, "logits/kernel/Momentum:2x4 logits/kernel:2x4")
	assert.Equal(t, []float32{100, 101, 202, 203, 102, 103, 206, 207}, repairOf(t, planOf(t, saved, wanted, options))["logits/kernel"])
}

func TestPlanInitializesFromTheGraph(t *testing.T) {
	written := repairOf(t, planOfCase(t, "cnn-resume", &reconcile.PlanOptions{Init: true}))
	assert.Equal(t, []float32{0.9}, written["beta1_power"])
	assert.Equal(t, []int64{0}, written["global_step"])

	plan := planOfCase(t, "cnn-hundred", &reconcile.PlanOptions{Reinit: []string{"logits/kernel", "logits/bias"}})
	written = repairOf(t, plan)
	kernel := written["logits/kernel"].([]float32)
	assert.InDelta(t, 0.2274, slices.Max(kernel), 0.01, "Glorot's bound for [16,100]")
	assert.InDelta(t, -0.2274, slices.Min(kernel), 0.01)
	assert.Equal(t, make([]float32, 1600), written["logits/kernel/Adam"])
	assert.Contains(t, plan.Dropped, "logits/kernel/Adam_1")
}

func TestPlanFillsFromAnotherCheckpoint(t *testing.T) {
	saved, wanted := planCheckpoint(t, "fc/kernel:1x2"), "fc/kernel:1x2 fc/kernel/Momentum:1x2"
	repairRefused(t, planOf(t, saved, wanted, &reconcile.PlanOptions{Init: true}), "no initializers", "--fill-from")
	fill := func(fresh string) *reconcile.Plan {
		return planOf(t, saved, wanted, &reconcile.PlanOptions{FillFrom: planCheckpoint(t, fresh)})
	}
	assert.Equal(t, map[string]any{"fc/kernel": []float32{100, 101}, "fc/kernel/Momentum": []float32{200, 201}}, repairOf(t, fill("x: fc/kernel/Momentum:1x2 fc/kernel:1x2")))
	repairRefused(t, fill("fc/kernel:1x2"), "does not have it")
	repairRefused(t, fill("fc/kernel/Momentum:2x2"), "has it as float32 [2,2], not float32 [1,2]")
}

func TestPlanMovesRowsAcrossShardsAndSlots(t *testing.T) {
	saved := planCheckpoint(t, "modality_4_1/weights_0:2x1 modality_4_1/weights_1:2x1 modality_4_1/weights_0/Adam:2x1 modality_4_1/weights_1/Adam:2x1 "+
		"out/kernel:1x4 out/bias:4")
	const wanted = "modality_5_1/weights_0:3x1 modality_5_1/weights_1:2x1 modality_5_1/weights_0/Adam:3x1 modality_5_1/weights_1/Adam:2x1 out/kernel:1x5 out/bias:5"
	plan := planOf(t, saved, wanted, planVocabularies(t, "pad a b c", "pad c x a y"))
	written := repairOf(t, plan)
	assert.Equal(t, []float32{300, 401, 0}, written["modality_5_1/weights_0/Adam"])
	assert.Equal(t, []float32{301, 0}, written["modality_5_1/weights_1/Adam"])
	table, kernel := slices.Concat(written["modality_5_1/weights_0"].([]float32), written["modality_5_1/weights_1"].([]float32)), written["out/kernel"].([]float32)
	assert.Equal(t, []float32{100, 201, 101, 500, 503, 501}, []float32{table[0], table[1], table[3], kernel[0], kernel[1], kernel[3]})
	assert.NotEqual(t, table[2], table[4])
	assert.InDelta(t, 150, table[2], 51)
	assert.Contains(t, planText(t, plan), "3 tokens kept (2 in another row), 2 new, 1 dropped")

	repairRefused(t, planOf(t, saved, wanted, nil), "--old-vocab")
	repairRefused(t, planOf(t, saved, wanted, planVocabularies(t, "title pad a b c", "pad a b")), "4 rows: 1 too many", "5 rows: 2 too few")
	repairRefused(t, planOf(t, saved, wanted, planVocabularies(t, "pad c x a y", "pad a b c")), "swap the files")
	repairRefused(t, planOf(t, saved, wanted, planVocabularies(t, "a b c d", "A B C D E")), "no token in common")
	assert.Contains(t, planText(t, planOf(t, saved, wanted, &reconcile.PlanOptions{Resize: []string{"*"}})), "warning: vocabulary: resizing")
}

func TestPlanMovesRowsOfAVocabularyOfEqualSize(t *testing.T) {
	options := planVocabularies(t, "a b c", "c a b")
	const model = "embedding:3x1 dense/kernel:1x3 dense/bias:3"
	assert.Equal(t, map[string]any{"embedding": []float32{102, 100, 101}, "dense/kernel": []float32{202, 200, 201}, "dense/bias": []float32{302, 300, 301}},
		repairOf(t, planOf(t, planCheckpoint(t, model), model, options)))

	const alike = "embedding:3x2 hidden/kernel:2x3 hidden/bias:3 mix/kernel:3x1 logits/kernel:1x3"
	repairRefused(t, planOf(t, planCheckpoint(t, alike), alike, options), "hidden/{bias,kernel}", "--accept medium")
	options.Accept = reconcile.ConfidenceMedium
	plan := planOf(t, planCheckpoint(t, alike), alike, options)
	written := repairOf(t, plan)
	assert.Equal(t, []float32{104, 105, 100, 101, 102, 103}, written["embedding"])
	assert.Equal(t, []float32{300, 301, 302}, written["hidden/bias"])
	assert.Equal(t, []float32{502, 500, 501}, written["logits/kernel"])
	assert.Contains(t, planText(t, plan), "taken for a hidden size")

	written = repairOf(t, planOf(t, planCheckpoint(t, "logits/kernel:3x2"), "logits/kernel:2x3", options))
	assert.Equal(t, []float32{104, 100, 102, 105, 101, 103}, written["logits/kernel"], "transposed, then moved")
}

func TestPlanTakesSourceAndTargetVocabularies(t *testing.T) {
	saved := planCheckpoint(t, "encoder/embedding:3x1 decoder/embedding:4x1")
	written := repairOf(t, planOf(t, saved, "encoder/embedding:2x1 decoder/embedding:3x1", planVocabularies(t, "w x y z", "z y x", "a b c", "c a")))
	assert.Equal(t, map[string]any{"encoder/embedding": []float32{102, 100}, "decoder/embedding": []float32{203, 202, 201}}, written)

	const model = "encoder/embedding:2x1 decoder/embedding:2x1"
	options := planVocabularies(t, "a b", "a b", "x y", "y x")
	repairRefused(t, planOf(t, planCheckpoint(t, model), model, options), "which vocabulary")
	options.Accept = reconcile.ConfidenceMedium
	assert.Equal(t, map[string]any{"encoder/embedding": []float32{100, 101}, "decoder/embedding": []float32{201, 200}},
		repairOf(t, planOf(t, planCheckpoint(t, model), model, options)))
}

func TestPlanOfAListingCanOnlyBeLookedAt(t *testing.T) {
	saved, err := reconcile.ReadCheckpoint(t.Context(), strings.NewReader("tower/fc/weights (DT_FLOAT) [4,2]\ntower/fc/biases (DT_FLOAT) [2]\n"))
	require.NoError(t, err)
	model, err := reconcile.NewModel(planTensors(t, "fc/kernel:4x2 fc/bias:2"))
	require.NoError(t, err)
	plan, err := reconcile.NewPlan(t.Context(), saved, model, nil)
	require.NoError(t, err)
	assert.Contains(t, planText(t, plan), "tower/fc/weights -> fc/kernel")
	assert.ErrorContains(t, plan.Apply(t.Context(), t.TempDir()+"/fixed", nil), "is a listing")
}

func TestPlanSaysThatTheNamedGraphDoesNotFit(t *testing.T) {
	saved, model := planSides(t, planCheckpoint(t, "a/kernel:2x3"), "b/kernel:2x3")
	options := reconcile.Options{SavedGraph: "../testdata/cases/cnn-hundred/model.meta"}
	plan, err := reconcile.NewPlan(t.Context(), saved, model, &reconcile.PlanOptions{Options: options})
	require.NoError(t, err)
	assert.Contains(t, planText(t, plan), "saved_graph: The wiring was not compared")
}
