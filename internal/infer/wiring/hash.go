package wiring

import (
	"hash/fnv"
	"math"
	"slices"
)

// mix hashes numbers in order. Adding its results hashes them in any order.
func mix(numbers ...uint64) uint64 {
	h := uint64(len(numbers))
	for _, n := range numbers {
		h = (h ^ n) + 0x9e3779b97f4a7c15 // the steps of SplitMix64
		h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
		h = (h ^ h>>27) * 0x94d049bb133111eb
		h ^= h >> 31
	}
	return h
}

func hashText(text string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	return h.Sum64()
}

func hashNumbers[N int64 | float64](numbers []N) uint64 {
	h := uint64(0)
	for _, n := range numbers {
		h = mix(h, math.Float64bits(float64(n)))
	}
	return h
}

// set is a set of hashes that keeps only its largest members, in falling order,
// so that a union takes constant time. Equal sets stay equal.
type set [6]uint32

func setOf(hash uint64) set {
	return set{uint32(mix(hash)) | 1}
}

func (s set) union(other set) set {
	for _, member := range other {
		if member == 0 {
			break
		}
		at := slices.IndexFunc(s[:], func(held uint32) bool { return held <= member })
		if at >= 0 && s[at] != member {
			copy(s[at+1:], s[at:])
			s[at] = member
		}
	}
	return s
}

func (s set) hash() uint64 {
	h := uint64(0)
	for _, member := range s {
		h = mix(h, uint64(member))
	}
	return h
}

// members returns the set's members. The empty set has the one member 0, which no other has.
func (s set) members() []uint32 {
	if end := slices.Index(s[1:], 0); end >= 0 {
		return s[:1+end]
	}
	return s[:]
}
