package match

import (
	"slices"

	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
)

// untoldTwins returns the wanted layers that only an automatic number tells from another
// of their shape, where the loader reads every weight. If such layers changed places, nothing in the files shows it.
func (m *matcher) untoldTwins() []*layer.Layer {
	if !m.readsAllWeights() {
		return nil
	}
	var numbered []*layer.Layer
	for _, c := range m.accepted {
		if c != nil && c.numbered && c.For&(Pinned|Wiring) == 0 && c.Against&Wiring == 0 && m.wanted.twins[c.Wanted.Signature] > 1 {
			numbered = append(numbered, c.Wanted)
		}
	}
	if len(numbered) == 0 {
		return nil
	}
	chosen := m.wanted.chosenNames()
	twins := twinsByName(numbered, chosen)
	return slices.DeleteFunc(numbered, func(l *layer.Layer) bool { return twins[twinKey(l, chosen)] == 1 })
}
