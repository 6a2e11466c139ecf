package checkpoint

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTensorJSON(t *testing.T) {
	for text, tensor := range map[string]Tensor{
		`{"key":"a","dtype":"float32","shape":[]}`:      {"a", Float32, Shape{}},
		`{"key":"a","dtype":null,"shape":null}`:         {"a", 0, nil},
		`{"key":"a","dtype":"dtype_99","shape":[-1,2]}`: {"a", 99, Shape{-1, 2}},
	} {
		written, err := json.Marshal(tensor)
		require.NoError(t, err)
		assert.Equal(t, text, string(written))
		var read Tensor
		require.NoError(t, json.Unmarshal(written, &read))
		assert.Equal(t, tensor, read)
	}
	assert.ErrorContains(t, json.Unmarshal([]byte(`"float33"`), new(DType)), "not a TensorFlow dtype")
}

func TestShapes(t *testing.T) {
	for text, c := range map[string]struct {
		shape    Shape
		elements int64
	}{
		"?": {nil, -1}, "[]": {Shape{}, 1}, "[3,?]": {Shape{3, -1}, -1}, "[3,0]": {Shape{3, 0}, 0},
		"[4294967296,4294967296]": {Shape{1 << 32, 1 << 32}, -1},
	} {
		assert.Equal(t, text, c.shape.String())
		assert.Equal(t, c.elements, c.shape.Elements(), text)
	}
	assert.False(t, Shape{}.Equal(nil))
}
