package checkpoint

import (
	"fmt"
	"strconv"
)

// DType is an element type. Its values are those of TensorFlow's DataType, and
// the zero value means that the type is not known.
type DType int32

// The element types that TensorFlow can store.
const (
	Float32           DType = 1
	Float64           DType = 2
	Int32             DType = 3
	Uint8             DType = 4
	Int16             DType = 5
	Int8              DType = 6
	String            DType = 7
	Complex64         DType = 8
	Int64             DType = 9
	Bool              DType = 10
	QInt8             DType = 11
	QUint8            DType = 12
	QInt32            DType = 13
	BFloat16          DType = 14
	QInt16            DType = 15
	QUint16           DType = 16
	Uint16            DType = 17
	Complex128        DType = 18
	Float16           DType = 19
	Resource          DType = 20
	Variant           DType = 21
	Uint32            DType = 22
	Uint64            DType = 23
	Float8E5M2        DType = 24
	Float8E4M3FN      DType = 25
	Float8E4M3FNUZ    DType = 26
	Float8E4M3B11FNUZ DType = 27
	Float8E5M2FNUZ    DType = 28
	Int4              DType = 29
	Uint4             DType = 30
)

var dtypes = [...]struct {
	name string
	size int
}{
	0:       {"unknown", 0},
	Float32: {"float32", 4}, Float64: {"float64", 8}, Float16: {"float16", 2}, BFloat16: {"bfloat16", 2},
	Int8: {"int8", 1}, Int16: {"int16", 2}, Int32: {"int32", 4}, Int64: {"int64", 8},
	Uint8: {"uint8", 1}, Uint16: {"uint16", 2}, Uint32: {"uint32", 4}, Uint64: {"uint64", 8},
	QInt8: {"qint8", 1}, QInt16: {"qint16", 2}, QInt32: {"qint32", 4},
	QUint8: {"quint8", 1}, QUint16: {"quint16", 2},
	Complex64: {"complex64", 8}, Complex128: {"complex128", 16}, Bool: {"bool", 1},
	String: {"string", 0}, Resource: {"resource", 0}, Variant: {"variant", 0},
	Float8E5M2: {"float8_e5m2", 1}, Float8E4M3FN: {"float8_e4m3fn", 1}, Float8E4M3FNUZ: {"float8_e4m3fnuz", 1},
	Float8E4M3B11FNUZ: {"float8_e4m3b11fnuz", 1}, Float8E5M2FNUZ: {"float8_e5m2fnuz", 1},
	Int4: {"int4", 1}, Uint4: {"uint4", 1},
}

// String returns TensorFlow's Python name for the type, such as "float32".
func (d DType) String() string {
	if d < 0 || int(d) >= len(dtypes) {
		return "dtype_" + strconv.Itoa(int(d))
	}
	return dtypes[d].name
}

// Size returns the bytes that one stored element takes, or 0 if elements have
// no fixed size or the type is not known.
func (d DType) Size() int {
	if d < 0 || int(d) >= len(dtypes) {
		return 0
	}
	return dtypes[d].size
}

// ParseDType returns the type with the given name, as [DType.String] spells it.
func ParseDType(name string) (DType, error) {
	for d, info := range dtypes {
		if info.name == name {
			return DType(d), nil
		}
	}
	var newer DType
	if _, err := fmt.Sscanf(name, "dtype_%d", &newer); err == nil && newer.String() == name {
		return newer, nil
	}
	return 0, fmt.Errorf("%q is not a TensorFlow dtype", name)
}

// MarshalJSON writes the type's name, or null if it is not known.
func (d DType) MarshalJSON() ([]byte, error) {
	if d == 0 {
		return []byte("null"), nil
	}
	return strconv.AppendQuote(nil, d.String()), nil
}

// UnmarshalJSON reads what MarshalJSON writes.
func (d *DType) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		*d = 0
		return nil
	}
	name, err := strconv.Unquote(string(data))
	if err != nil {
		return fmt.Errorf("a dtype must be a name or null, not %s", data)
	}
	*d, err = ParseDType(name)
	return err
}
