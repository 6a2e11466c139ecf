package reconcile

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// wiredTruth is what TensorFlow does with a pair from testdata/differential/wired.py, and each key's true source.
type wiredTruth struct {
	Verdict Verdict
	Style   string
	Sources map[string]string
	Roles   map[string]string
	// Interchangeable are the roles that the loader fills from an equal branch of the same sum.
	Interchangeable []string
}

// buildWiredPairs runs the generator, unless TFRECONCILE_PAIRS names a folder that holds its pairs already.
func buildWiredPairs(t *testing.T, seed, count string) (truths []string) {
	folder := filepath.Join(cmp.Or(os.Getenv("TFRECONCILE_PAIRS"), t.TempDir()), "wired-"+seed)
	if _, err := os.Stat(folder); err != nil {
		for _, side := range []string{"saved", "model"} {
			for _, version := range []string{"1.14", "2.19"} {
				output, err := exec.CommandContext(t.Context(), "../testdata/tf-python", version, "../testdata/differential/wired.py", folder, seed, count, side).CombinedOutput()
				require.NoError(t, err, "%s", output[max(0, len(output)-4000):])
			}
		}
	}
	truths, err := filepath.Glob(filepath.Join(folder, "*", "truth.json"))
	require.NoError(t, err)
	return truths
}

func swapShows(report *Report) bool {
	return report.analysis.match.Contrast != nil
}

// wrongHighs lists the variables whose source is promised and wrong. Where the loader's
// pairing leaves the outputs as they were, it is as right as any.
func (truth *wiredTruth) wrongHighs(report *Report) (wrong []string) {
	for _, v := range report.Variables {
		source := strings.Join(v.Sources, " ")
		isHarmless := source == v.Reads && (truth.Verdict == VerdictRestores || slices.Contains(truth.Interchangeable, truth.Roles[v.Key]) && !swapShows(report))
		if v.Confidence == ConfidenceHigh && source != truth.Sources[v.Key] && !isHarmless {
			wrong = append(wrong, truth.Roles[v.Key]+": "+v.Key+" <- "+source+", truly "+truth.Sources[v.Key])
		}
	}
	return wrong
}

func TestWiringAgreesWithTensorFlow(t *testing.T) {
	if os.Getenv("TFRECONCILE_TENSORFLOW") != "1" {
		t.Skip("set TFRECONCILE_TENSORFLOW=1 to run real TensorFlow, which micromamba installs")
	}
	paths := buildWiredPairs(t, cmp.Or(os.Getenv("TFRECONCILE_SEED"), "1"), cmp.Or(os.Getenv("TFRECONCILE_COUNT"), "60"))
	pairs, caught, keys, sure := map[Verdict]int{}, 0, 0, 0
	for _, path := range paths {
		var truth wiredTruth
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(data, &truth))
		folder := filepath.Dir(path)
		report, err := Check(t.Context(), filepath.Join(folder, "saved.json"), filepath.Join(folder, "model.meta"), &Options{SavedGraph: filepath.Join(folder, "saved.meta")})
		require.NoError(t, err)

		pairs[truth.Verdict]++
		if wrong := truth.wrongHighs(report); len(wrong) > 0 {
			t.Errorf("%s (%s, %s): %d wrong at high, such as %s", folder, truth.Verdict, truth.Style, len(wrong), wrong[0])
		}
		if truth.Verdict == VerdictSilentlyWrong && report.Verdict == VerdictRestores {
			t.Logf("%s: a swap was missed; %s", folder, truth.Style)
			continue
		}
		// A resource variable takes another shape in silence, which the generator counts as failing.
		assert.Equal(t, truth.Verdict == VerdictRestores, report.Verdict == VerdictRestores, "%s: %s", folder, truth.Style)
		if truth.Verdict == VerdictSilentlyWrong {
			caught++
		}
		for _, v := range report.Variables {
			if keys++; v.Confidence == ConfidenceHigh {
				sure++
			}
		}
	}
	t.Logf("%d pairs %v; %d of %d swaps caught; %d of %d keys at high", len(paths), pairs, caught, pairs[VerdictSilentlyWrong], sure, keys)
	assert.Greater(t, caught, pairs[VerdictSilentlyWrong]*9/10)
	for _, outcome := range []Verdict{VerdictRestores, VerdictFails, VerdictSilentlyWrong} {
		assert.Greater(t, pairs[outcome], len(paths)/10, "too few pairs are %s", outcome)
	}
}
