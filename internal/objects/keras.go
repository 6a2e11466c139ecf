package objects

import (
	"slices"
	"strings"
)

// exportEdges are added to a Keras object when it is exported as a SavedModel.
// The object in a running program does not have them.
var exportEdges = []string{
	"variables", "trainable_variables", "non_trainable_variables", "regularization_losses", "keras_api",
}

func isKerasIdentifier(identifier string) bool {
	return strings.HasPrefix(identifier, "_tf_keras")
}

func (n *Node) has(name string) bool {
	return slices.ContainsFunc(n.Children, func(e Edge) bool { return e.Name == name })
}

// isListOptimizer recognizes the optimizers of Keras 2.11 and later, which keep
// their variables in lists and not in slots.
func (n *Node) isListOptimizer() bool {
	return n.has("_variables") && (n.has("_iterations") || n.has("iterations"))
}

// refusesSlots recognizes Keras 2.11 to 2.x, which raises on a legacy
// optimizer's slots. Keras 3 passes over them.
func (n *Node) refusesSlots() bool {
	return n.isListOptimizer() && !n.has("_trainable_variables")
}

func (n *Node) isOptimizer() bool {
	return len(n.Slots) > 0 || n.isListOptimizer() || n.has("iter") && n.has("learning_rate")
}

// listSlots recovers which variable each entry of a list optimizer serves:
// from its list of trainable variables (Keras 3), or else from the entry's name,
// which ends with the variable's.
func (g *Graph) listSlots(optimizer *Node, byName map[string]int) []Slot {
	lists := map[string][]Edge{}
	for _, edge := range optimizer.Children {
		lists[edge.Name] = g.Nodes[edge.Node].Children
	}
	trainable := lists["_trainable_variables"]
	var slots []Slot
	for _, list := range optimizer.Children {
		if list.Name == "_variables" || list.Name == "_trainable_variables" {
			continue
		}
		for i, entry := range lists[list.Name] {
			slot := Slot{Name: slotName(list.Name, lists), Node: entry.Node}
			if len(trainable) == len(lists[list.Name]) {
				slot.Variable = trainable[i].Node
			} else {
				slot.Variable = namedSuffix(g.Nodes[entry.Node].fullName(), byName)
			}
			if slot.Variable > 0 {
				slots = append(slots, slot)
			}
		}
	}
	return slots
}

// slotName gives a list the name that the legacy optimizer has for its slot.
func slotName(list string, lists map[string][]Edge) string {
	_, isRMSProp := lists["_average_gradients"]
	_, hasVelocities := lists["_velocities"]
	switch {
	case list == "_velocities" && isRMSProp:
		return "rms"
	case list == "_velocities":
		return "v"
	case list == "_momentums" && hasVelocities && !isRMSProp:
		return "m"
	}
	return strings.TrimSuffix(strings.TrimPrefix(list, "_"), "s")
}

func namedSuffix(name string, byName map[string]int) int {
	for {
		_, rest, ok := strings.Cut(name, "/")
		if id, found := byName[rest]; !ok || found {
			return id
		}
		name = rest
	}
}
