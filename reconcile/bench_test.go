package reconcile_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/reconcile"
)

func BenchmarkCheck(b *testing.B) {
	for b.Loop() {
		report, err := reconcile.Check(b.Context(), "../testdata/transformer/train", "../testdata/transformer/model.meta", &reconcile.Options{IndexOnly: true})
		require.NoError(b, err)
		require.NoError(b, report.WriteText(io.Discard, nil))
	}
}

// BenchmarkCompare renames each of 100,000 keys in three ways.
func BenchmarkCompare(b *testing.B) {
	var listing strings.Builder
	var wanted []checkpoint.Tensor
	for layer := range 100_000 {
		size := int64(2 + layer%4)
		fmt.Fprintf(&listing, "net/expert_%d/dense_%d/weights (DT_FLOAT) [%d,%d]\n", layer/50, layer+1, size, size)
		key := fmt.Sprintf("model/expert_%d/dense_%d/kernel", layer/50, layer+8)
		wanted = append(wanted, checkpoint.Tensor{Key: key, DType: checkpoint.Float32, Shape: checkpoint.Shape{size, size}})
	}
	saved, err := reconcile.ReadCheckpoint(b.Context(), strings.NewReader(listing.String()))
	require.NoError(b, err)
	model, err := reconcile.NewModel(wanted)
	require.NoError(b, err)
	for b.Loop() {
		_, err := reconcile.Compare(b.Context(), saved, model, nil)
		require.NoError(b, err)
	}
}
