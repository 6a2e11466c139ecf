package graphfile

import (
	"errors"
	"fmt"

	"github.com/tfreconcile/tfreconcile/checkpoint"
)

// ErrNotGraph means that the content is no graph at all.
var ErrNotGraph = errors.New("not a TensorFlow graph")

type fault struct {
	kind    error
	message string
}

func (f *fault) Error() string { return f.message }
func (f *fault) Unwrap() error { return f.kind }

// Faultf returns an error that matches one of package checkpoint's sentinels,
// without its words, which speak of a checkpoint.
func Faultf(kind error, format string, args ...any) error {
	return &fault{kind, fmt.Sprintf(format, args...)}
}

// Corruptf returns an error that matches checkpoint.ErrCorrupt.
func Corruptf(format string, args ...any) error {
	return Faultf(checkpoint.ErrCorrupt, "damaged graph: "+format, args...)
}

// Limitf returns an error that matches checkpoint.ErrLimit.
func Limitf(format string, args ...any) error {
	return Faultf(checkpoint.ErrLimit, "past a limit: "+format, args...)
}
