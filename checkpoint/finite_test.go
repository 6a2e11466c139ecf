package checkpoint

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// countSlowly counts in decoded values, one by one.
func countSlowly(values any) (count NonFinite) {
	add := func(value complex128) {
		if math.IsNaN(real(value)) || math.IsNaN(imag(value)) {
			count.NaN++
		} else if cmplx.IsInf(value) {
			count.Inf++
		}
	}
	switch values := values.(type) {
	case []float32:
		for _, value := range values {
			add(complex(float64(value), 0))
		}
	case []float64:
		for _, value := range values {
			add(complex(value, 0))
		}
	case []complex64:
		for _, value := range values {
			add(complex128(value))
		}
	case []complex128:
		for _, value := range values {
			add(value)
		}
	}
	return count
}

func assertTally(t require.TestingT, dtype DType, data []byte) {
	values, err := decodeValues(bytes.NewReader(data), dtype, int64(len(data)/dtype.Size()))
	require.NoError(t, err)
	width := dtype.Size()
	if dtype == Complex64 || dtype == Complex128 {
		width /= 2
	}
	reversed := slices.Clone(data)
	for number := range slices.Chunk(reversed, width) {
		slices.Reverse(number)
	}
	for bigEndian, stored := range map[bool][]byte{false: data, true: reversed} {
		got := newTally(dtype, bigEndian)
		got.scan(stored)
		require.Equal(t, countSlowly(values), NonFinite{NaN: got.nan, Inf: got.inf}, "%v, big-endian %v", dtype, bigEndian)
	}
}

func TestTallyKnowsEveryPatternOfTheSmallFloats(t *testing.T) {
	patterns, _ := binary.Append(nil, binary.LittleEndian, counting[uint16](0, 1<<16))
	for _, dtype := range []DType{Float16, BFloat16, Float8E5M2, Float8E4M3FN, Float8E4M3FNUZ, Float8E4M3B11FNUZ, Float8E5M2FNUZ, Int16} {
		assertTally(t, dtype, patterns)
	}
}

func TestTallyFindsAValueInAnyPlace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dtype := rapid.SampledFrom([]DType{Float32, Float64, Complex64, Complex128, Float16, BFloat16, Float8E5M2}).Draw(t, "dtype")
		data := make([]byte, dtype.Size()*rapid.IntRange(1, 3*screenSize/dtype.Size()).Draw(t, "elements"))
		for range rapid.IntRange(1, 8).Draw(t, "changes") {
			// These are the upper bytes of infinities, NaNs and the largest numbers.
			upper := rapid.SampledFrom([]string{"\x80\x7f", "\xc0\xff", "\xf0\x7f", "\xf8\xff", "\x00\x7c", "\x7f\x7f", "\xef\x7f"}).Draw(t, "bytes")
			copy(data[2*rapid.IntRange(0, len(data)/2).Draw(t, "at"):], upper)
		}
		assertTally(t, dtype, data)
	})
}

func TestFiniteValuesMayHaveTheBitsOfANaNBetweenThem(t *testing.T) {
	values := make([]float32, screenSize/2)
	values[3], values[70] = 1.5, 2
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	assertTally(t, Float32, data)
}

func TestTallyCountsRepeatedValues(t *testing.T) {
	group, _ := binary.Append(nil, binary.LittleEndian, []float32{float32(math.NaN()), 1, float32(math.Inf(1)), float32(math.NaN())})
	data := bytes.Repeat(group, 3*screenSize/groupSize+1)
	clear(data[2*screenSize-4:][:4])
	assertTally(t, Float32, data)
	assertTally(t, Complex64, data)
}

func TestInspectAddsUpChunksAndSlices(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(-1))
	big := make([]float32, chunkSize/4+3)
	big[0], big[chunkSize/4-1], big[chunkSize/4], big[len(big)-1] = nan, inf, nan, nan
	prefix := t.TempDir() + "/model"
	w := mustCreate(t, prefix, nil)
	require.NoError(t, w.Add(t.Context(), Tensor{"big", Float32, Shape{int64(len(big))}}, encoded(big)))
	require.NoError(t, w.Add(t.Context(), Tensor{"integers", Int32, Shape{1}}, encoded([]int32{-1})))
	halves := []Slice{{{0, 2}}, {{2, 2}}}
	require.NoError(t, w.AddSlices(t.Context(), Tensor{"sliced", Float32, Shape{4}}, halves, func(Slice) io.Reader { return encoded([]float32{1, inf}) }))
	require.NoError(t, w.Commit(t.Context()))

	damage, counts, err := mustOpen(t, prefix).Inspect(t.Context(), nil)
	require.NoError(t, err)
	assert.Empty(t, damage)
	assert.Equal(t, []NonFinite{{"big", 3, 1}, {"sliced", 0, 2}}, counts)
}

func TestDamagedBytesAreNotCounted(t *testing.T) {
	files := inMemory(t, "slices")
	for i := range files[onlyShard].Data {
		files[onlyShard].Data[i] = 0xff
	}
	damage, counts, err := mustOpenFS(t, files).Inspect(t.Context(), nil)
	require.NoError(t, err)
	assert.NotEmpty(t, damage)
	assert.Empty(t, counts)
}
