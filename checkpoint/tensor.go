package checkpoint

import (
	"math"
	"slices"
	"strconv"
)

// Tensor describes one tensor, without its values. A partitioned variable is
// one Tensor with its full shape.
type Tensor struct {
	Key   string `json:"key"`
	DType DType  `json:"dtype"`
	Shape Shape  `json:"shape"`
}

// Shape holds a size for each dimension, or -1 where the size is not known.
// An empty Shape is a scalar; a nil Shape has an unknown rank.
type Shape []int64

// Elements returns the number of elements, or -1 if it is not known or does
// not fit an int64.
func (s Shape) Elements() int64 {
	if s == nil || slices.ContainsFunc(s, func(size int64) bool { return size < 0 }) {
		return -1
	}
	if slices.Contains(s, 0) {
		return 0
	}
	count := int64(1)
	for _, size := range s {
		if count > math.MaxInt64/size {
			return -1
		}
		count *= size
	}
	return count
}

// Equal reports whether both shapes have the same rank and sizes. An unknown
// rank or size equals only itself.
func (s Shape) Equal(other Shape) bool {
	return (s == nil) == (other == nil) && slices.Equal(s, other)
}

// String returns the shape as "[3,?,5]", "[]" for a scalar, or "?" for an
// unknown rank.
func (s Shape) String() string {
	if s == nil {
		return "?"
	}
	text := append(make([]byte, 0, 32), '[')
	for i, size := range s {
		if i > 0 {
			text = append(text, ',')
		}
		if size < 0 {
			text = append(text, '?')
		} else {
			text = strconv.AppendInt(text, size, 10)
		}
	}
	return string(append(text, ']'))
}

// Slice is a rectangular part of a tensor: one Extent for each dimension.
type Slice []Extent

// Extent is a range of one dimension. A Length of -1 stands for the whole
// dimension, which TensorFlow stores differently from the same range spelled out.
type Extent struct {
	Start, Length int64
}
