package checkpoint

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// NonFinite counts the elements of a tensor that are not finite numbers.
type NonFinite struct {
	Key string `json:"key"`
	NaN int64  `json:"nan"`
	Inf int64  `json:"inf"` // of either sign
}

// floatBits says which bit patterns of a type are not finite. Without its sign, a
// number is not finite from the pattern firstSpecial on, and NaN from firstNaN on.
type floatBits struct {
	width                  int // of a number in bits; a complex element has two
	firstSpecial, firstNaN uint64
}

var floatTypes = map[DType]floatBits{
	Float64:      {64, 0x7ff << 52, 0x7ff<<52 + 1},
	Complex128:   {64, 0x7ff << 52, 0x7ff<<52 + 1},
	Float32:      {32, 0x7f800000, 0x7f800001},
	Complex64:    {32, 0x7f800000, 0x7f800001},
	Float16:      {16, 0x7c00, 0x7c01},
	BFloat16:     {16, 0x7f80, 0x7f81},
	Float8E5M2:   {8, 0x7c, 0x7d},
	Float8E4M3FN: {8, 0x7f, 0x7f},
}

// hasNaNForMinusZero reports whether the type's only special value is the byte 0x80.
func hasNaNForMinusZero(dtype DType) bool {
	return dtype == Float8E4M3FNUZ || dtype == Float8E4M3B11FNUZ || dtype == Float8E5M2FNUZ
}

const (
	// groupSize is two words, and holds whole elements of every type.
	groupSize = 16
	// screenSize is how much is passed over at once if all of it is finite.
	screenSize = 4 << 10
)

// tally counts the non-finite elements in what is written to it. Each write must
// begin at an element.
//
// To keep up with the checksum it handles a word of numbers at a time. Adding
// the right amount to each number's magnitude carries into its sign bit just if
// the magnitude has reached a limit.
type tally struct {
	nan, inf int64

	dtype            DType
	bigEndian        bool
	signs            uint64 // 0 if the type is none of floatTypes
	toSpecial, toNaN uint64
}

func newTally(dtype DType, bigEndian bool) tally {
	t := tally{dtype: dtype, bigEndian: bigEndian}
	if format, ok := floatTypes[dtype]; ok {
		sign := uint64(1) << (format.width - 1)
		for shift := 0; shift < 64; shift += format.width {
			t.signs |= sign << shift
			t.toSpecial |= (sign - format.firstSpecial) << shift
			t.toNaN |= (sign - format.firstNaN) << shift
		}
	}
	return t
}

func (t *tally) Write(data []byte) (int, error) {
	t.scan(data)
	return len(data), nil
}

func (t *tally) scan(data []byte) {
	if hasNaNForMinusZero(t.dtype) {
		t.nan += int64(bytes.Count(data, []byte{0x80}))
	}
	if t.signs == 0 {
		return
	}
	for ; len(data) >= screenSize; data = data[screenSize:] {
		switch block := data[:screenSize]; {
		case bytes.Equal(block[groupSize:], block[:screenSize-groupSize]):
			// A diverged tensor or a mask repeats one value.
			t.count(block[:groupSize], screenSize/groupSize)
		case t.bigEndian || !t.hasFiniteUnion((*[screenSize]byte)(block)) && !t.isFinite((*[screenSize]byte)(block)):
			t.count(block, 1)
		}
	}
	whole := len(data) - len(data)%groupSize
	var last [groupSize]byte // zero is finite
	copy(last[:], data[whole:])
	t.count(data[:whole], 1)
	t.count(last[:], 1)
}

// hasFiniteUnion is a cheaper proof of isFinite: no magnitude exceeds the one that has the bits
// of all. It succeeds unless a block has numbers on both sides of 2, which few weights do.
func (t *tally) hasFiniteUnion(block *[screenSize]byte) bool {
	order := binary.LittleEndian
	var even, odd uint64
	for at := 0; at <= screenSize-64; at += 64 {
		words := (*[64]byte)(block[at:])
		even |= order.Uint64(words[0:]) | order.Uint64(words[16:]) | order.Uint64(words[32:]) | order.Uint64(words[48:])
		odd |= order.Uint64(words[8:]) | order.Uint64(words[24:]) | order.Uint64(words[40:]) | order.Uint64(words[56:])
	}
	return ((even|odd)&^t.signs+t.toSpecial)&t.signs == 0
}

func (t *tally) isFinite(block *[screenSize]byte) bool {
	magnitudes, toSpecial := ^t.signs, t.toSpecial
	var carries uint64
	for at := 0; at <= screenSize-32; at += 32 {
		words := (*[32]byte)(block[at:])
		carries |= (binary.LittleEndian.Uint64(words[0:])&magnitudes + toSpecial) |
			(binary.LittleEndian.Uint64(words[8:])&magnitudes + toSpecial) |
			(binary.LittleEndian.Uint64(words[16:])&magnitudes + toSpecial) |
			(binary.LittleEndian.Uint64(words[24:])&magnitudes + toSpecial)
	}
	return carries&t.signs == 0
}

// count counts whole groups, as if they came so many times.
func (t *tally) count(groups []byte, times int) {
	special, nan := 0, 0
	for ; len(groups) >= groupSize; groups = groups[groupSize:] {
		first, second := binary.LittleEndian.Uint64(groups), binary.LittleEndian.Uint64(groups[8:])
		if t.bigEndian {
			first, second = bits.ReverseBytes64(first), bits.ReverseBytes64(second)
		}
		first, second = first&^t.signs, second&^t.signs
		special += t.elements(first+t.toSpecial, second+t.toSpecial)
		nan += t.elements(first+t.toNaN, second+t.toNaN)
	}
	t.nan, t.inf = t.nan+int64(times*nan), t.inf+int64(times*(special-nan))
}

// elements counts the elements of two words that have a sign bit set.
func (t *tally) elements(first, second uint64) int {
	first, second = first&t.signs, second&t.signs
	switch t.dtype {
	case Complex64:
		first, second = (first|first<<32)>>63, (second|second<<32)>>63
	case Complex128:
		first, second = first|second, 0
	}
	// The sign bits are at least a byte apart, so both words fit in one.
	return bits.OnesCount64(first | second<<1 | second>>63<<2)
}
