package reconcile_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfreconcile/tfreconcile/reconcile"
)

// The inputs of testdata/plans/v1-edited.json.
const (
	planSaved  = "a:3x2 b:2 odd\xff:2 unread:"
	planWanted = "copied:2 cast:2:int32 transposed:2x3:float64 reshaped:6 split:3x1 fused:4 resharded:2 remapped:4x2 resized:3 initialized: skipped/w:1"
)

func planRead(t testing.TB, text, prefix, wanted string, options *reconcile.PlanOptions) (*reconcile.Plan, error) {
	saved, model := planSides(t, prefix, wanted)
	return reconcile.ReadPlan(t.Context(), strings.NewReader(text), saved, model, options)
}

func planFixture(t testing.TB, name string) string {
	data, err := os.ReadFile("../testdata/plans/" + name)
	require.NoError(t, err)
	return string(data)
}

// The plan files of version 1 are never changed: users keep theirs.
func TestPlanFilesOfVersion1StillApply(t *testing.T) {
	printed, err := planRead(t, planFixture(t, "v1-printed.json"), "../testdata/cases/cnn-rewrite/ckpt", "../testdata/cases/cnn-rewrite/model.meta", nil)
	require.NoError(t, err)
	written := repairOf(t, printed)
	assert.Equal(t, repairValues(t, "../testdata/cases/cnn-rewrite/ckpt")["conv1/weights"], written["classifier/conv1/kernel"])
	assert.Equal(t, make([]float32, 4), written["classifier/logits/bias"])

	text := planFixture(t, "v1-edited.json")
	t.Chdir("../testdata/plans")
	edited, err := planRead(t, text, planCheckpoint(t, planSaved), planWanted, nil)
	require.NoError(t, err)
	assert.Equal(t, map[string]any{
		"copied": []float32{300, 301}, "cast": []int32{200, 201}, "transposed": []float64{100, 102, 104, 101, 103, 105},
		"reshaped": []float32{100, 101, 102, 103, 104, 105}, "split": []float32{101, 103, 105}, "fused": []float32{200, 201, 300, 301},
		"resharded": []float32{201, 300}, "remapped": []float32{100, 101, 104, 105, 0, 0, 102, 103}, "resized": []float32{200, 201, 200.76996},
		"initialized": []float32{0},
	}, repairOf(t, edited))
	assert.Equal(t, []string{"unread"}, edited.Dropped)
}

func TestPlanSurvivesItsFile(t *testing.T) {
	const keys = "a\xff/w:1 a\\xff/w:2 a\ufffd/w:3 \x1b[2J\n\u009b/w:4"
	saved := planCheckpoint(t, keys)
	plan := planOf(t, saved, keys, nil)
	text, err := json.Marshal(plan)
	require.NoError(t, err)
	assert.NotRegexp(t, "[\x1b\n\u009b]", string(text))
	windows := "\xff\xfe" + strings.Join(strings.Split(strings.ReplaceAll(string(text), "\ufffd", `\ufffd`), ""), "\x00") + "\x00\r\x00\n\x00"
	for _, form := range []string{string(text), "\ufeff" + string(text), windows} {
		again, err := planRead(t, form, saved, keys, nil)
		require.NoError(t, err)
		assert.Equal(t, plan.Steps, again.Steps)
		assert.Equal(t, repairValues(t, saved), repairOf(t, again))
	}
	var verbose strings.Builder
	require.NoError(t, plan.WriteText(&verbose, &reconcile.TextOptions{Verbose: true}))
	assert.Contains(t, verbose.String(), `\x1b[2J\n\u009b/w`)
}

func TestPlanThatNoLongerFitsIsRefused(t *testing.T) {
	const saved, wanted = "embedding:2x1 b:2", "embedding:2x1 b:2"
	options := planVocabularies(t, "a b", "b a")
	options.Accept = reconcile.ConfidenceMedium
	text, err := json.Marshal(planOf(t, planCheckpoint(t, saved), wanted, options))
	require.NoError(t, err)
	reread := func(saved, wanted string, options *reconcile.PlanOptions) *reconcile.Plan {
		plan, err := planRead(t, string(text), planCheckpoint(t, saved), wanted, options)
		require.NoError(t, err)
		return plan
	}
	assert.Equal(t, []float32{201, 200}, repairOf(t, reread("b:2 embedding:2x1", wanted, nil))["embedding"], "a later save fits")
	repairRefused(t, reread(saved+" c:", wanted, nil), "other keys, dtypes or shapes")
	repairRefused(t, reread(saved, wanted+" c:", nil), "no step for 1 wanted key")
	repairRefused(t, reread(saved, "embedding:2x1", nil), "b: the model does not want this key")
	repairRefused(t, reread(saved, "embedding:2x1 b:1", nil), "the step makes float32 [2], and the model wants float32 [1]")
	repairRefused(t, reread(saved, wanted, planVocabularies(t, "a b", "b c")), "not the file that the plan was made with")
}

func TestPlanStepsThatDoNotFit(t *testing.T) {
	saved := planCheckpoint(t, "a:3x2 b:2 step:")
	for step, words := range map[string]string{
		`"action": "move", "sources": ["a"]`:                                            `no action "move"`,
		`"action": "copy", "sources": ["a", "a"]`:                                       "takes one source, not 2",
		`"action": "copy", "sources": ["a"], "cast": true`:                              "copy cannot make [2,3] from [3,2]",
		`"action": "reshape", "sources": ["a"]`:                                         `needs "cast": true`,
		`"action": "reshape", "sources": ["a"], "perm": [1, 0]`:                         "takes no perm",
		`"action": "transpose", "sources": ["a"], "perm": [1, 1]`:                       "does not name each axis",
		`"action": "split", "sources": ["a"], "axis": 2`:                                "no axis 2",
		`"action": "split", "sources": ["a"], "offset": -1`:                             "out of range",
		`"action": "resize", "sources": ["step"]`:                                       "no axis 0",
		`"action": "fuse", "sources": ["a", "b"]`:                                       "does not join",
		`"action": "remap", "sources": ["a"], "vocabularies": [0, -1]`:                  "no vocabulary 0",
		`"action": "initialize", "sources": ["a"]`:                                      "takes no sources",
		`"action": "initialize", "fill": "random"`:                                      "needs kept",
		`"action": "initialize", "fill": "checkpoint"`:                                  "needs a checkpoint",
		`"action": "initialize", "fill": "zeros"}, {"key": "w", "action": "initialize"`: "step 2 is its second",
	} {
		plan, err := planRead(t, `{"schema": 1, "steps": [{"key": "w", `+step+`}]}`, saved, "w:2x3:float64", nil)
		require.NoError(t, err, step)
		repairRefused(t, plan, words)
		assert.Equal(t, []string{"w"}, plan.Unmet)
	}
}

func TestPlanFilesThatAreNone(t *testing.T) {
	saved := planCheckpoint(t, "a:")
	for text, words := range map[string]string{
		"":                                "empty or cut short",
		`{"schema": 1, "steps": [`:        "empty or cut short",
		"plan: 3 renamed":                 "line 1 is not JSON",
		"{\"schema\": 1,\n\"steps\":[,]}": "line 2 is not JSON",
		`{"schema": 1, "steps": []} {}`:   "more text follows",
		`{"schema": 2, "moves": []}`:      "this version reads schema 1",
		`{"schema": 1}`:                   `needs "schema": 1 and "steps"`,
		`{"schema": 1, "verdict": "x"}`:   `no plan: json: unknown field "verdict"`,
		`{"schema": 1, "steps": [{}, {"source": "a"}]}`: `step 2: json: unknown field "source"`,
		`{"schema": 1, "steps": [{"sources": "a"}]}`:    `step 1: "sources" cannot be a JSON string`,
	} {
		_, err := planRead(t, text, saved, "a:", nil)
		assert.ErrorContains(t, err, words, text)
	}
	_, err := planRead(t, `{"schema": 1, "steps": []}`, saved, "a:", &reconcile.PlanOptions{Reinit: []string{"a"}})
	assert.ErrorContains(t, err, "edit its steps")
}

// FuzzPlan requires that whatever plan is accepted can be applied, and survives its file.
func FuzzPlan(f *testing.F) {
	edited := strings.NewReplacer("old.vocab", "../testdata/plans/old.vocab", "new.vocab", "../testdata/plans/new.vocab").Replace(planFixture(f, "v1-edited.json"))
	f.Add([]byte(edited))
	f.Add([]byte(planFixture(f, "v1-printed.json")))
	// A plan of one step stays whole under more mutations.
	for line := range strings.Lines(edited) {
		if _, step, ok := strings.Cut(strings.TrimRight(line, ",\n"), `{"key": `); ok {
			f.Add([]byte(`{"schema":1,"steps":[{"key":` + step + `]}`))
		}
	}
	saved, model := planSides(f, planCheckpoint(f, planSaved), planWanted)
	files := &reconcile.PlanOptions{FillFrom: planCheckpoint(f, "resized:3 initialized: remapped:4x2")}
	prefix := f.TempDir() + "/fixed"
	f.Fuzz(func(t *testing.T, text []byte) {
		// The options take the place of any path that the fuzzer makes up.
		options := *files
		if bytes.Contains(text, []byte("_file")) || !json.Valid(text) {
			options.OldVocabs, options.NewVocabs = []string{"../testdata/plans/old.vocab"}, []string{"../testdata/plans/new.vocab"}
		} else if head := (struct{ Vocabularies []any }{}); json.Unmarshal(text, &head) != nil || len(head.Vocabularies) > 0 {
			return
		}
		plan, err := reconcile.ReadPlan(t.Context(), bytes.NewReader(text), saved, model, &options)
		if err != nil {
			return
		}
		planText(t, plan)
		plan.Ignore = slices.Concat(plan.Ignore, plan.Unmet)
		plan.Steps = slices.DeleteFunc(plan.Steps, func(s reconcile.Step) bool { return slices.Contains(plan.Unmet, s.Key) })
		text, err = json.Marshal(plan)
		require.NoError(t, err)
		again, err := reconcile.ReadPlan(t.Context(), bytes.NewReader(text), saved, model, nil)
		require.NoError(t, err)
		if again.Err() == nil {
			require.Equal(t, plan.Steps, again.Steps)
			require.NoError(t, again.Apply(t.Context(), prefix, &reconcile.ApplyOptions{Force: true}))
		}
	})
}
