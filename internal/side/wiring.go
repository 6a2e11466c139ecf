package side

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/internal/fault"
	"github.com/tfreconcile/tfreconcile/internal/format/graphdef"
	"github.com/tfreconcile/tfreconcile/internal/format/sniff"
	"github.com/tfreconcile/tfreconcile/internal/infer/wiring"
	"github.com/tfreconcile/tfreconcile/internal/store"
	"github.com/tfreconcile/tfreconcile/internal/verdict"
)

// smallGraph is the size of a file whose graph takes about 30 MiB and 50 ms to read.
const smallGraph = 8 << 20

// Wiring reads a side's dataflow, and reduces it. It returns nil if the side
// shows none, and also a note if its graph is stale or damaged. An error is a
// failure to read, which says nothing about the graph.
func (s *Side) Wiring(ctx context.Context) (g *wiring.Graph, note string, err error) {
	if s.wiring != nil {
		return s.wiring()
	}
	var flow *wiring.Flow
	switch {
	case s.ReadFlow != nil:
		flow, err = s.ReadFlow(ctx)
	case s.Graph != nil && s.Graph.Complete:
		flow, err = flowOf(ctx, s.Graph)
	case s.Reader != nil:
		flow, err = s.flowBeside(ctx)
	}
	switch {
	case IsUnusableGraph(err):
		return nil, fmt.Sprintf("The wiring was not compared, since a graph cannot be used: %v.", err), nil
	case err != nil || flow == nil:
		return nil, "", err
	}
	g, err = wiring.Reduce(ctx, flow)
	return g, "", err
}

// IsUnusableGraph tells a graph that is damaged, stale or no graph from a failure to read it.
func IsUnusableGraph(err error) bool {
	return fault.Is(err) || errors.Is(err, graphdef.ErrNotGraph)
}

// KeepingWiring returns a copy of a side that reads its wiring at most once, for many comparisons.
func (s *Side) KeepingWiring(ctx context.Context) *Side {
	var g *wiring.Graph
	var note string
	read := sync.OnceValue(func() (err error) {
		g, note, err = s.Wiring(ctx)
		return err
	})
	keeping := *s
	keeping.wiring = func() (*wiring.Graph, string, error) {
		err := read()
		return g, note, err
	}
	return &keeping
}

// ReadingAhead returns a saved side whose wiring is already being read, on the core that is idle while the
// model opens. It may never be asked for, so only a small graph on a disk is worth that.
func (s *Side) ReadingAhead(ctx context.Context, reading *sync.WaitGroup) *Side {
	if s.Reader == nil || s.Keras != nil || !s.Store.OnDisk(s.Name) || !s.hasSmallGraph() {
		return s
	}
	keeping := s.KeepingWiring(ctx)
	reading.Go(func() { _, _, _ = keeping.Wiring(ctx) }) // a stage that asks gets the same again
	return keeping
}

func (s *Side) hasSmallGraph() bool {
	for _, name := range s.graphNames() {
		if info, err := s.Store.Stat(name); err == nil {
			return info.Mode().IsRegular() && info.Size() <= smallGraph
		}
	}
	return false
}

// WithGraph returns a copy of a saved side whose graph is the named file or folder.
func (s Side) WithGraph(files store.Store, name string) *Side {
	s.ReadFlow = func(ctx context.Context) (*wiring.Flow, error) {
		g, err := s.graphAt(ctx, files, name, false)
		if err != nil {
			return nil, err
		}
		return flowOf(ctx, g)
	}
	return &s
}

// SavedGraph reads the graph that wrote a saved side: the named one, or else the one beside it. It returns nil if there is none.
func (s *Side) SavedGraph(ctx context.Context, files store.Store, name string) (*graphdef.Model, error) {
	if name != "" {
		return s.graphAt(ctx, files, name, false)
	}
	if s.Keras != nil {
		return nil, nil
	}
	return s.graphBeside(ctx)
}

func (s *Side) flowBeside(ctx context.Context) (*wiring.Flow, error) {
	g, err := s.graphBeside(ctx)
	if g == nil {
		return nil, err
	}
	return flowOf(ctx, g)
}

// graphNames returns where a checkpoint's own graph may be: the SavedModel around it, or the .meta beside it.
func (s *Side) graphNames() (names []string) {
	folder, base := s.Store.Split(s.Name)
	if export, inner := s.Store.Split(strings.TrimRight(filepath.ToSlash(folder), "/")); base == "variables" && inner == base {
		for _, name := range sniff.SavedModelNames {
			names = append(names, s.Store.Join(export, name))
		}
	}
	return append(names, s.Name+".meta")
}

func (s *Side) graphBeside(ctx context.Context) (*graphdef.Model, error) {
	for _, name := range s.graphNames() {
		if g, err := s.graphAt(ctx, s.Store, name, true); !store.Absent(err) {
			return g, err
		}
	}
	return nil, nil
}

// graphAt reads a graph that must fit the checkpoint. With wantsAll it must also account for
// all saved weights: a graph that the user did not name may be left from an earlier model.
func (s *Side) graphAt(ctx context.Context, files store.Store, name string, wantsAll bool) (*graphdef.Model, error) {
	g, err := graphdef.Open(ctx, files, name, graphdef.Options{})
	if err != nil {
		return nil, err
	}
	if misfit := s.misfit(g, wantsAll); misfit != "" {
		return nil, fault.Errorf(checkpoint.ErrCorrupt, "%s is not the graph of this checkpoint: %s", g.Path, misfit)
	}
	return g, nil
}

func flowOf(ctx context.Context, g *graphdef.Model) (*wiring.Flow, error) {
	flow, err := g.Flow(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", g.Path, err)
	}
	return flow, nil
}

// misfit says why a graph cannot have written the checkpoint, or returns "".
func (s *Side) misfit(g *graphdef.Model, wantsAll bool) string {
	if !g.Complete {
		return "it is cut off"
	}
	wanted := make(map[string]bool, len(g.Wants))
	for _, want := range g.Wants {
		i, ok := verdict.FindTensor(s.Tensors, want.Key)
		if !ok {
			return fmt.Sprintf("it wants `%s`, which was not saved", want.Key)
		}
		if !verdict.Compatible(want.Shape, s.Tensors[i].Shape) {
			return fmt.Sprintf("it wants `%s` as %v, which was saved as %v", want.Key, want.Shape, s.Tensors[i].Shape)
		}
		wanted[want.Key] = true
	}
	for _, tensor := range s.Tensors {
		if wantsAll && len(tensor.Shape) > 0 && !wanted[tensor.Key] {
			return fmt.Sprintf("it lacks the saved `%s`", tensor.Key)
		}
	}
	return ""
}
