// Package graphdef reads TensorFlow graphs, in every form that they are saved
// in, and works out what their restore op asks a checkpoint for.
package graphdef

import (
	"context"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/internal/verdict"
)

// Options chooses among the savers and meta graphs of one file.
type Options struct {
	Saver   string   // a saver's scope or restore op
	Tags    []string // the tag set of a SavedModel's meta graph
	OpsOnly bool     // ops and nodes are wanted, so no saver need be chosen and Wants stays empty
	Shed    bool     // the nodes of a huge graph may be dropped until one is asked for; Ops then must not be called
}

// Model is a graph that has been read. It is safe for concurrent use.
type Model struct {
	Path      string   // the file that was read
	Format    string   // "GraphDef", "MetaGraphDef", "SavedModel" or "event file"
	Complete  bool     // false if the input was cut off
	Frozen    bool     // the weights are constants, and there is nothing to restore
	Notes     []string // sentences on fallbacks and choices that were made
	WrittenBy string   // the TensorFlow version, if recorded

	Wants            []verdict.Want      // sorted by key, each key once, without the object graph's key
	NeedsObjectGraph bool                // the restore op also reads _CHECKPOINTABLE_OBJECT_GRAPH
	V1Only           bool                // it restores by Restore or RestoreSlice, which read only V1 files
	WarmStarts       []verdict.WarmStart // sorted by variable
	SavedObjects     []byte              // a TensorFlow 2 SavedModel's SavedObjectGraph in wire format, or nil

	graph  *graph
	source *source // nil if the input cannot be read again

	// These stand in for a graph that was shed.
	opNames []string
	reread  func(context.Context) (*Model, error)
}

// Node is one node of a graph, with its data inputs.
type Node struct {
	Name, Op string
	Inputs   []Input
}

// Input is a tensor that a node reads.
type Input struct {
	Name, Op string
	Shape    checkpoint.Shape // nil if unknown
}
