// Package python tests restore_check.py with real TensorFlow.
package python

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRestoreCheckAgreesWithTensorFlow(t *testing.T) {
	if os.Getenv("TFRECONCILE_TENSORFLOW") != "1" {
		t.Skip("set TFRECONCILE_TENSORFLOW=1 to run real TensorFlow, which micromamba installs")
	}
	bin := t.TempDir()
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", bin, "../tfreconcile").CombinedOutput()
	require.NoError(t, err, "%s", output)
	for _, version := range []string{"1.14", "2.19"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			python := exec.CommandContext(t.Context(), "../../testdata/tf-python", version, "test_restore_check.py")
			python.Env = append(os.Environ(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
			output, err := python.CombinedOutput()
			require.NoError(t, err, "%s", output)
			assert.Regexp(t, `Ran \d\d+ tests`, string(output))
		})
	}
}
