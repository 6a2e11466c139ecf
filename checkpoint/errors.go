package checkpoint

import (
	"errors"
	"fmt"

	"github.com/tfreconcile/tfreconcile/internal/sniff"
	"github.com/tfreconcile/tfreconcile/internal/table"
)

var (
	// ErrNoCheckpoint means that nothing has been saved yet: the path is absent,
	// or is a folder without any trace of a checkpoint.
	ErrNoCheckpoint = errors.New("checkpoint: none yet")
	// ErrLFSPointer means that a Git LFS pointer stands in a file's place.
	ErrLFSPointer = errors.New("checkpoint: Git LFS pointer")
	// ErrCorrupt means that a file is cut short or damaged, that the index is
	// gone, or that the state file is broken or names a checkpoint that is gone.
	ErrCorrupt = errors.New("checkpoint: cut short or corrupt")
	// ErrMissingShard means that a shard's file is absent.
	ErrMissingShard = errors.New("checkpoint: missing shard")
	// ErrOtherFormat means that the path is something else than a TensorFlow
	// checkpoint on a local disk.
	ErrOtherFormat = errors.New("checkpoint: another format")
	// ErrAmbiguous means that there are checkpoints at or just below the path,
	// and nothing says which one is meant.
	ErrAmbiguous = errors.New("checkpoint: ambiguous path")
	// ErrLimit means that a size or count is past what this package accepts.
	ErrLimit = errors.New("checkpoint: past a limit")
	// ErrExists means that writing would replace a file: an earlier output
	// without [CreateOptions].Force, or an input.
	ErrExists = errors.New("checkpoint: output exists")
)

// Limits, all far above anything real.
const (
	maxKeys      = 1 << 25 // entries of one index, slices included
	maxKeySize   = table.MaxKeySize
	maxRank      = 254 // TensorFlow's own limit
	maxSlices    = 1 << 16
	maxShards    = 99_999 // a file's name has five digits for it
	maxStateSize = 16 << 20
)

// fault is an error that matches a sentinel without repeating its words.
type fault struct {
	kind    error
	message string
}

func (f *fault) Error() string { return f.message }
func (f *fault) Unwrap() error { return f.kind }

func faultf(kind error, format string, args ...any) error {
	return &fault{kind, fmt.Sprintf(format, args...)}
}

// isFault tells what is wrong with the files from a failure to read them.
func isFault(err error) bool {
	_, ok := errors.AsType[*fault](err)
	return ok
}

// inFile names the file that err is about.
func inFile(name string, err error) error {
	switch {
	case err == nil:
	case errors.Is(err, table.ErrCorrupt):
		return faultf(ErrCorrupt, "%s is %v; copy or download it again", name, err)
	case errors.Is(err, table.ErrLimit):
		return faultf(ErrLimit, "%s is %v", name, err)
	case isFault(err):
		return fmt.Errorf("%s: %w", name, err)
	}
	return err
}

// inTensor names the tensor that err is about.
func inTensor(key string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("tensor %q: %w", key, err)
}

func foreign(name string, kind sniff.Kind) error {
	if kind.LFS {
		return faultf(ErrLFSPointer, "%s is %s, not the file itself; %s", name, kind.Name, kind.Advice)
	}
	return faultf(ErrOtherFormat, "%s is %s, not a TensorFlow checkpoint; %s", name, kind.Name, kind.Advice)
}
