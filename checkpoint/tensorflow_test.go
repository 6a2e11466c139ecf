package checkpoint

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type restoredPair struct {
	Original string           `json:"original"`
	Copy     string           `json:"copy"`
	Reads    []map[string]any `json:"reads"`
}

// pairOf asks for each tensor of from in the slices that it is stored in.
func pairOf(from *Reader, prefix string, skipped []DType) restoredPair {
	pair := restoredPair{from.Prefix(), filepath.Dir(prefix), []map[string]any{}}
	for _, tensor := range from.Tensors() {
		if slices.Contains(skipped, tensor.DType) {
			continue
		}
		specs := []string{""}
		if stored := from.Slices(tensor.Key); stored != nil {
			specs = nil
			for _, slice := range stored {
				specs = append(specs, strings.Trim(fmt.Sprint([]int64(tensor.Shape)), "[]")+" "+slice.spec())
			}
		}
		for _, spec := range specs {
			pair.Reads = append(pair.Reads, map[string]any{"key": []byte(tensor.Key), "dtype": tensor.DType, "spec": spec})
		}
	}
	return pair
}

// linkAll links every other tensor and copies the rest, so that shards of both kinds mix.
func linkAll(t *testing.T, from *Reader) string {
	prefix := t.TempDir() + "/linké"
	w := mustCreate(t, prefix, nil)
	for i, tensor := range from.Tensors() {
		if i%2 == 0 {
			require.NoError(t, w.Link("new/"+tensor.Key, from, tensor.Key))
		} else {
			require.NoError(t, w.Copy(t.Context(), "new/"+tensor.Key, from, tensor.Key))
		}
	}
	require.NoError(t, errors.Join(w.Commit(t.Context()), w.Close()))
	return prefix
}

func TestTensorFlowRestoresWhatIsWritten(t *testing.T) {
	if os.Getenv("TFRECONCILE_TENSORFLOW") != "1" {
		t.Skip("set TFRECONCILE_TENSORFLOW=1 to run real TensorFlow, which micromamba installs")
	}
	for version, unknown := range map[string][]DType{"1.14": {Float8E5M2, Float8E4M3FN, Int4, Uint4, Variant}, "2.19": nil} {
		t.Run(version, func(t *testing.T) {
			var pairs []restoredPair
			for _, fixture := range allFixtures {
				from := mustOpen(t, onDisk(t, fixture))
				pair := pairOf(from, copyAll(t, from, "new/"), unknown)
				if fixture == "v1-shards" {
					// TensorFlow cannot parse its own V1 file with a key that is not UTF-8.
					pair.Original = fixtures + "slices/model"
				}
				if pairs = append(pairs, pair); from.Version() == 2 {
					pairs = append(pairs, pairOf(from, linkAll(t, from), unknown))
				}
			}
			reads := 0
			for _, pair := range pairs {
				reads += len(pair.Reads)
			}
			list, err := json.Marshal(pairs)
			require.NoError(t, err)
			path := t.TempDir() + "/pairs.json"
			writeFiles(t, map[string]string{path: string(list)})
			output, err := exec.CommandContext(t.Context(), "../testdata/tf-python", version, "../testdata/make/checkpoints_compare.py", path).CombinedOutput()
			require.NoError(t, err, "%s", output)
			assert.Contains(t, string(output), fmt.Sprintln("compared", reads))
		})
	}
}
