package graphdef

import (
	"context"
	"errors"
	"io"
	"io/fs"
)

var (
	// ErrNotGraph means that the content is no graph at all.
	ErrNotGraph = errors.New("not a TensorFlow graph")
	// ErrAmbiguous means that several savers or meta graphs differ, and none was chosen.
	ErrAmbiguous = errors.New("ambiguous")
)

// Open reads a graph file, a SavedModel folder or a training folder.
func Open(ctx context.Context, path string, o Options) (*Model, error) {
	return nil, errors.ErrUnsupported
}

// OpenFS is Open on a file system.
func OpenFS(ctx context.Context, fsys fs.FS, name string, o Options) (*Model, error) {
	return nil, errors.ErrUnsupported
}

// Read reads a graph from a stream.
func Read(ctx context.Context, r io.Reader, name string, o Options) (*Model, error) {
	return nil, errors.ErrUnsupported
}

// Ops lists the ops in use.
func (m *Model) Ops() []OpUse { return nil }

// Node finds a node.
func (m *Model) Node(name string) (Node, bool) { return Node{}, false }

// Initializer yields a variable's initial values.
type Initializer struct{}

// Initializer returns the initializer of a key's variable.
func (m *Model) Initializer(key string, seed uint64) (*Initializer, error) {
	return nil, errors.ErrUnsupported
}

// Read yields the next elements.
func (in *Initializer) Read(dst []float64) (int, error) { return 0, errors.ErrUnsupported }

func (in *Initializer) String() string { return "" }
