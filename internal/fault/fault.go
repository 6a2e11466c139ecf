// Package fault makes errors that match a sentinel without repeating its words.
package fault

import (
	"errors"
	"fmt"
)

type fault struct {
	kind    error
	message string
}

func (f *fault) Error() string { return f.message }
func (f *fault) Unwrap() error { return f.kind }

// Errorf returns an error that matches kind, and none of the errors among args.
func Errorf(kind error, format string, args ...any) error {
	return &fault{kind, fmt.Sprintf(format, args...)}
}

// Is tells what is wrong with an input from a failure to read it.
func Is(err error) bool {
	_, ok := errors.AsType[*fault](err)
	return ok
}
