package objects

import "slices"

// Binding is what TensorFlow's walk over two object graphs arrives at.
type Binding struct {
	// Keys maps a key of the model to the saved key that its restore reads. A
	// key that is absent is passed over in silence.
	Keys map[string]string
	// RootOnly is true if no object besides the root was matched.
	RootOnly bool
	// LegacySlots is true if saved slots meet an optimizer that raises on them.
	LegacySlots bool
}

// binder follows the checkpoint's edges through the model's objects.
type binder struct {
	saved, model *Graph
	edges        edgeIndex
	object       map[int]int // saved node -> the object that it is bound to
	source       map[int]int // object -> the first saved node bound to it
	bound        []int       // saved nodes, in the order of binding
}

// Bind predicts how Checkpoint.restore fills the given keys of the model.
func Bind(saved, model *Graph, keys []string) Binding {
	b := &binder{saved: saved, model: model, edges: model.index(), object: map[int]int{}, source: map[int]int{}}
	b.bind(0, 0)
	b.walk(func(parent int, edge Edge) bool { return !model.Nodes[parent].isExportEdge(edge.Name) })
	// Metrics and the like exist in an export only below its own edges.
	live := model.reachableLive()
	b.walk(func(_ int, edge Edge) bool { return !live[edge.Node] })
	binding := Binding{Keys: map[string]string{}, RootOnly: len(b.bound) == 1, LegacySlots: b.bindSlots()}

	for key, object := range model.owners(keys) {
		id, ok := b.source[object]
		if !ok || len(saved.Nodes[id].Attributes) == 0 {
			continue
		}
		path, _, _ := Split(saved.Nodes[id].Attributes[0].Key)
		_, value, _ := Split(key)
		binding.Keys[key] = path + attributesMark + value
	}
	return binding
}

func (n *Node) isExportEdge(name string) bool {
	return n.exported && slices.Contains(exportEdges, name)
}

func (b *binder) bind(id, object int) {
	if _, done := b.object[id]; done {
		return
	}
	b.object[id] = object
	b.bound = append(b.bound, id)
	if _, done := b.source[object]; !done {
		b.source[object] = id
	}
}

// walk binds breadth first, over the model's edges that follow accepts.
func (b *binder) walk(follow func(parent int, edge Edge) bool) {
	for i := 0; i < len(b.bound); i++ {
		id := b.bound[i]
		parent := b.object[id]
		for _, edge := range b.saved.Nodes[id].Children {
			if child, ok := b.edges.children[childKey{parent, edge.Name}]; ok && follow(parent, Edge{edge.Name, child}) {
				b.bind(edge.Node, child)
			}
		}
	}
}

// bindSlots reports whether an optimizer refuses them.
func (b *binder) bindSlots() (refused bool) {
	for _, id := range slices.Clone(b.bound) {
		optimizer := b.object[id]
		refuses := len(b.saved.Nodes[id].Slots) > 0 && b.model.Nodes[optimizer].refusesSlots()
		for _, slot := range b.saved.Nodes[id].Slots {
			variable, ok := b.object[slot.Variable]
			if !ok {
				continue
			}
			refused = refused || refuses
			if object, ok := b.edges.slots[slotKey{optimizer, variable, slot.Name}]; ok {
				b.bind(slot.Node, object)
			}
		}
	}
	return refused
}

// reachableLive marks the objects that the running program has edges to.
func (g *Graph) reachableLive() []bool {
	live := make([]bool, len(g.Nodes))
	live[0] = true
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		node := &g.Nodes[queue[0]]
		for _, edge := range node.Children {
			if !live[edge.Node] && !node.isExportEdge(edge.Name) {
				live[edge.Node] = true
				queue = append(queue, edge.Node)
			}
		}
	}
	return live
}
