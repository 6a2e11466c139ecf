package wiring

import (
	"fmt"
	"slices"
)

// Contrast shows that a wanted weight and a saved one belong to different
// layers. Each phrase continues a sentence about its layer: "feeds the softmax's keys".
type Contrast struct {
	WantedKey, SavedKey string
	Wanted, Saved       string
}

// maxContrasted is how many misplaced weights are searched for the plainest contrast.
const maxContrasted = 64

// traits describe a layer in words, the most telling first. Each returns "" if it has nothing to say.
var traits = []func(*Graph, *weight) string{
	(*Graph).attentionRole, (*Graph).inputName, (*Graph).windowWords, (*Graph).updateWords,
	(*Graph).inputShape, (*Graph).activationWords, (*Graph).readerWords, (*Graph).depthWords,
}

// Contrast returns the plainest difference between one of the wanted keys and
// what the loader reads for it. Its phrases are empty if no words tell them apart.
func (in Sides) Contrast(keys []string) Contrast {
	wordless := Contrast{WantedKey: keys[0], SavedKey: in.Read[keys[0]]}
	keys = slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		return in.Wanted.layerWeight(key) == nil || in.Saved.layerWeight(in.Read[key]) == nil
	})
	for _, trait := range traits {
		for _, key := range keys[:min(len(keys), maxContrasted)] {
			c := Contrast{WantedKey: key, SavedKey: in.Read[key]}
			c.Wanted, c.Saved = trait(in.Wanted, in.Wanted.layerWeight(key)), trait(in.Saved, in.Saved.layerWeight(c.SavedKey))
			if c.Wanted != c.Saved && c.Wanted != "" && c.Saved != "" {
				return c
			}
		}
	}
	return wordless
}

// layerWeight returns the weight with this key, if it belongs to a layer.
func (g *Graph) layerWeight(key string) *weight {
	if g != nil {
		if id, ok := g.byKey[key]; ok && len(g.weights[id].sites) > 0 {
			return &g.weights[id]
		}
	}
	return nil
}

// readerOf returns the first vertex that reads another, and the edge between them.
func (g *Graph) readerOf(id int32) (reader int32, by edge, ok bool) {
	for reader = id + 1; int(reader) < len(g.vertices); reader++ {
		if i := slices.IndexFunc(g.vertices[reader].in, func(e edge) bool { return e.from == id }); i >= 0 {
			return reader, g.vertices[reader].in[i], true
		}
	}
	return 0, edge{}, false
}

func (g *Graph) attentionRole(w *weight) string {
	id, by, ok := g.readerOf(w.sites[0])
	product := &g.vertices[id]
	switch {
	case !ok || product.op != MatMul || product.isLayer():
		return ""
	case by.marks&softmax == 0 && slices.ContainsFunc(product.in, func(e edge) bool { return e.marks&softmax != 0 }):
		return "feeds the softmax's values"
	case product.marks&softmax == 0:
		return ""
	case by.slot == 0:
		return "feeds the softmax's queries"
	}
	return "feeds the softmax's keys"
}

// soleInput returns the one input of the model that reaches a layer, or an empty node.
func (g *Graph) soleInput(w *weight) *Node {
	inputs := g.vertices[w.sites[0]].inputs
	if inputs.names[1] != 0 || inputs.shapes[1] != 0 {
		return &Node{}
	}
	return g.Flow.At(Value{Node: inputs.example - 1})
}

func (g *Graph) inputName(w *weight) string {
	if name := ownName(g.soleInput(w)); name != "" {
		return fmt.Sprintf("works on the input `%s`", name)
	}
	return ""
}

func (g *Graph) inputShape(w *weight) string {
	if shape := g.soleInput(w).Shape; len(shape) > 1 {
		return fmt.Sprintf("works on inputs of shape %v", shape[1:])
	}
	return ""
}

func (g *Graph) windowWords(w *weight) string {
	v := &g.vertices[w.sites[0]]
	if v.op != Conv && v.op != Depthwise && v.op != Deconv {
		return ""
	}
	switch {
	case len(v.window.dilations) > 0:
		return fmt.Sprintf("has dilation %g", v.window.dilations[0])
	case len(v.window.strides) > 0:
		return fmt.Sprintf("has stride %g", v.window.strides[0])
	}
	return "has stride 1"
}

func (g *Graph) updateWords(w *weight) string {
	switch w.update {
	case copies:
		return "is updated from its twin"
	case copied:
		return "is copied into its twin"
	}
	return ""
}

func (g *Graph) activationWords(w *weight) string {
	marks := g.vertices[w.sites[0]].marks
	for i, activation := range activations {
		if marks&(firstActivation<<i) != 0 {
			return "feeds " + activation.words
		}
	}
	return "feeds no activation"
}

func (g *Graph) readerWords(w *weight) string {
	id, by, ok := g.readerOf(w.sites[0])
	switch reader := &g.vertices[id]; {
	case !ok:
		return "feeds an output"
	case reader.isLayer():
		return "feeds another layer"
	case reader.op == Add:
		return "feeds a sum"
	case reader.op == Mul:
		return "feeds a product"
	case reader.op == Concat || reader.op == Stack:
		return fmt.Sprintf("feeds part %d of a concatenation", by.slot+1)
	case reader.op == MatMul:
		return fmt.Sprintf("feeds factor %d of a matrix product", by.slot+1)
	case reader.op == Either:
		return "ends a branch"
	case reader.op == Loop:
		return "feeds a loop"
	default:
		return fmt.Sprintf("feeds operand %d of the op %s", by.slot+1, reader.op)
	}
}

func (g *Graph) depthWords(w *weight) string {
	return fmt.Sprintf("is layer %d from the input", g.depths()[w.sites[0]])
}
