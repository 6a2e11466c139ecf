package wire

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// Message is an encoded message that is known to be well formed: its methods
// stop at a malformed field without a word. Nil stands for an absent message.
type Message []byte

// Get returns the last length-delimited field with this number, or nil.
func (m Message) Get(num protowire.Number) Message {
	var last Message
	for f := Read(m); f.Next(); {
		if f.Num == num && f.Type == protowire.BytesType {
			last = f.Bytes
		}
	}
	return last
}

// Int returns the last varint field with this number, or 0.
func (m Message) Int(num protowire.Number) int64 {
	var last int64
	for f := Read(m); f.Next(); {
		if f.Num == num && f.Type == protowire.VarintType {
			last = int64(f.Uint)
		}
	}
	return last
}

// All yields every length-delimited field with this number.
func (m Message) All(num protowire.Number) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		for f := Read(m); f.Next(); {
			if f.Num == num && f.Type == protowire.BytesType && !yield(f.Bytes) {
				return
			}
		}
	}
}

// Lookup returns the value under a key of the map field with this number, or nil.
func (m Message) Lookup(num protowire.Number, key string) Message {
	var last Message
	for entry := range m.All(num) {
		if string(entry.Get(1)) == key {
			last = entry.Get(2)
		}
	}
	return last
}

// Numbers returns a repeated numeric field, packed or not, whose elements have
// the wire type typ.
func (m Message) Numbers(num protowire.Number, typ protowire.Type) []uint64 {
	var values []uint64
	for f := Read(m); f.Next(); {
		if f.Num == num && f.Type == typ {
			values = append(values, f.Uint)
		} else if f.Num == num {
			values = appendPacked(values, f.Bytes, typ)
		}
	}
	return values
}

func appendPacked(values []uint64, packed []byte, typ protowire.Type) []uint64 {
	for len(packed) > 0 {
		var value uint64
		var n int
		switch typ {
		case protowire.Fixed32Type:
			var narrow uint32
			narrow, n = protowire.ConsumeFixed32(packed)
			value = uint64(narrow)
		case protowire.Fixed64Type:
			value, n = protowire.ConsumeFixed64(packed)
		default:
			value, n = protowire.ConsumeVarint(packed)
		}
		if n < 0 {
			break
		}
		values, packed = append(values, value), packed[n:]
	}
	return values
}
