package objects

import (
	"slices"
	"strings"
)

// maxPathBytes keeps the paths of a very deep graph from taking quadratic space.
const maxPathBytes = 1 << 11

// Value describes a stored value in the program's own terms.
type Value struct {
	Path  string // attributes joined by "/"; unlike a key, never by way of an optimizer's or an export's list
	Name  string // the variable's own name, if the graph has it
	Order int    // grows in the order of discovery
	State bool   // it belongs to an optimizer or a metric
	Owner string // for a slot, the key of the variable that it serves
	Slot  string // for a slot, its name
}

// Dotted spells a path as Python does.
func Dotted(path string) string {
	parts := strings.Split(path, "/")
	for i, part := range parts {
		parts[i] = unescaper.Replace(part)
	}
	return strings.Join(parts, ".")
}

func (n *Node) fullName() string {
	if len(n.Attributes) == 0 {
		return ""
	}
	return strings.TrimSuffix(n.Attributes[0].FullName, ":0")
}

// Describe returns a Value for each of the keys that the graph stores.
func (g *Graph) Describe(keys []string) map[string]*Value {
	places := g.places()
	g.markSlots(places)
	values := make(map[string]*Value, len(keys))
	for key, id := range g.owners(keys) {
		value := places[id]
		value.Name = g.Nodes[id].fullName()
		path, stored, _ := Split(key)
		if value.Path == "" {
			value.Path = path
		}
		if stored != variableValue && stored != "" {
			value.Path, value.Name = value.Path+"/"+stored, ""
		}
		values[key] = &value
	}
	return values
}

// places walks breadth first, and takes a detour only when nothing else is left.
func (g *Graph) places() []Value {
	places := make([]Value, len(g.Nodes))
	type step struct {
		parent int
		edge   Edge
	}
	queue, order := []step{{0, Edge{}}}, 0
	var exports, optimizers []step
	for len(queue)+len(exports)+len(optimizers) > 0 {
		if len(queue) == 0 {
			queue, exports = exports, nil
		}
		if len(queue) == 0 {
			queue, optimizers = optimizers, nil
		}
		at := queue[0]
		queue = queue[1:]
		place, node := &places[at.edge.Node], &g.Nodes[at.edge.Node]
		if place.Order > 0 {
			continue
		}
		order++
		parent, isOptimizer := places[at.parent], node.isOptimizer()
		*place = Value{Order: order, State: parent.State || isOptimizer || at.edge.Name == "keras_api"}
		if order > 1 && (at.parent == 0 || parent.Path != "") && len(parent.Path) < maxPathBytes {
			place.Path = strings.TrimPrefix(parent.Path+"/"+escaper.Replace(at.edge.Name), "/")
		}
		isExport := node.has("keras_api")
		for _, edge := range node.Children {
			next := step{at.edge.Node, edge}
			switch {
			case isOptimizer:
				optimizers = append(optimizers, next)
			case isExport && slices.Contains(exportEdges, edge.Name):
				exports = append(exports, next)
			default:
				queue = append(queue, next)
			}
		}
	}
	return places
}

func (g *Graph) markSlots(places []Value) {
	byName := map[string]int{}
	for id := range g.Nodes {
		if name := g.Nodes[id].fullName(); name != "" && !places[id].State {
			if _, repeated := byName[name]; repeated {
				id = 0
			}
			byName[name] = id
		}
	}
	for id := range g.Nodes {
		slots := g.Nodes[id].Slots
		if g.Nodes[id].isListOptimizer() {
			slots = g.listSlots(&g.Nodes[id], byName)
		}
		for _, slot := range slots {
			place := &places[slot.Node]
			place.State = true
			if stored := g.Nodes[slot.Variable].Attributes; len(stored) > 0 {
				place.Owner, place.Slot = stored[0].Key, slot.Name
				place.Path = places[id].Path + "/" + slot.Name + "/" + places[slot.Variable].Path
			}
		}
	}
}
