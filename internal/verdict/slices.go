package verdict

import (
	"fmt"
	"slices"

	"github.com/tfreconcile/tfreconcile/checkpoint"
)

// resliceable are the dtypes that a V2 reader can cut and join.
var resliceable = []checkpoint.DType{
	checkpoint.Float32, checkpoint.Float64, checkpoint.BFloat16, checkpoint.Complex64, checkpoint.Complex128,
	checkpoint.Int8, checkpoint.Int16, checkpoint.Int32, checkpoint.Int64, checkpoint.Uint8, checkpoint.Bool,
	checkpoint.QInt8, checkpoint.QUint8, checkpoint.QInt32, checkpoint.Int4, checkpoint.Uint4,
}

// Serves reports whether TensorFlow can read the wanted slices of a tensor from
// the stored ones. No slices stand for the whole.
func Serves(tensor checkpoint.Tensor, stored, wanted []checkpoint.Slice, version int) bool {
	if stored == nil && wanted == nil {
		return true
	}
	whole := []checkpoint.Slice{slices.Repeat(checkpoint.Slice{{Length: -1}}, len(tensor.Shape))}
	if stored == nil {
		stored = whole
	}
	if wanted == nil {
		wanted = whole
	}
	if version == 1 || slices.Contains(resliceable, tensor.DType) {
		return covers(tensor.Shape, stored, wanted)
	}
	have := map[string]bool{}
	for _, slice := range stored {
		have[identity(tensor.Shape, slice)] = true
	}
	return !slices.ContainsFunc(wanted, func(slice checkpoint.Slice) bool { return !have[identity(tensor.Shape, slice)] })
}

// identity is equal for slices that TensorFlow takes as the same. It spells out
// a whole dimension only in a slice that starts at the origin.
func identity(shape checkpoint.Shape, slice checkpoint.Slice) string {
	if len(slice) != len(shape) || slices.ContainsFunc(slice, func(e checkpoint.Extent) bool { return e.Start != 0 }) {
		return fmt.Sprint(slice)
	}
	ends := make([]int64, len(slice))
	for axis, extent := range slice {
		ends[axis] = end(extent, shape[axis])
	}
	return fmt.Sprint(ends)
}

func covers(shape checkpoint.Shape, stored, wanted []checkpoint.Slice) bool {
	var total int64
	for _, slice := range stored {
		total += overlap(shape, slice, slice)
	}
	if total >= shape.Elements() {
		return total == shape.Elements()
	}
	for _, want := range wanted {
		lacking := overlap(shape, want, want)
		for _, slice := range stored {
			lacking -= overlap(shape, want, slice)
		}
		if lacking != 0 {
			return false
		}
	}
	return true
}

// overlap counts the elements that lie in both slices.
func overlap(shape checkpoint.Shape, a, b checkpoint.Slice) int64 {
	if len(a) != len(shape) || len(b) != len(shape) {
		return 0
	}
	count := int64(1)
	for axis, size := range shape {
		count *= max(0, min(end(a[axis], size), end(b[axis], size))-max(a[axis].Start, b[axis].Start))
	}
	return count
}

func end(extent checkpoint.Extent, size int64) int64 {
	if extent.Length < 0 {
		return size
	}
	return extent.Start + extent.Length
}
