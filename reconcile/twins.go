package reconcile

import (
	"fmt"
	"strings"

	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/output/advice"
	"github.com/tfreconcile/tfreconcile/internal/output/fold"
)

// twinNotes names the layers among which a swap would pass for a sound restore.
func (a *analysis) twinNotes() (notes []string) {
	if len(a.causes) > 0 || a.loader == LoaderWarmStart || a.export != "" || a.model == a.checkpoint {
		return nil
	}
	if len(a.match.Rewired) > 0 {
		notes = append(notes, "these layers are wired otherwise than in the saved graph, so only their numbers say that they get their own values: "+
			listLayers(a.match.Rewired))
	}
	if len(a.match.Twins) > 0 {
		notes = append(notes, fmt.Sprintf("a swap among numbered layers of one shape would not show, since %s: %s", a.whyUntold(), listLayers(a.match.Twins)))
	}
	return notes
}

func (a *analysis) whyUntold() string {
	switch {
	case a.wirings.saved.graph == nil && a.checkpoint.Keras != nil:
		return "the saved file has no config that shows its wiring"
	case a.wirings.saved.graph == nil:
		return fmt.Sprintf("the checkpoint comes with no usable graph (%v names one)", advice.SavedGraph)
	case a.wirings.wanted.graph == nil:
		return "the model's file does not show its wiring"
	}
	return "their wiring does not tell them apart"
}

func listLayers(layers []*layer.Layer) string {
	labels := make([]string, len(layers))
	for i, l := range layers {
		labels[i] = l.Scope.Label()
	}
	return strings.Join(fold.Keys(labels, maxListed), ", ")
}
