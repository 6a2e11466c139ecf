package objects

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// An optimizer makes its slots at its first step, and restores them then. So a model
// that was written before that step asks for keys that its own graph does not show.

// Unbuilt is an optimizer of the model that has no slots yet.
type Unbuilt struct {
	Path string
	// Listed is true if it will number its slots in the order of the model's variables.
	Listed bool

	node int
}

// Deferred is a saved value that an Unbuilt optimizer will ask for.
type Deferred struct {
	Source string // its saved key
	Owner  string // for a slot, the saved key of its variable
	Frozen bool   // the variable no longer trains, so nothing asks for it after all
	// Presumed is true if its place in a list holds only if the same weights train as before.
	Presumed bool

	optimizer, rest string // the model's optimizer, and the path from there or the slot's name
	isSlot          bool
}

// Key returns the value's key in the model, given that of the variable that it serves there.
func (d Deferred) Key(owner string) string {
	if d.isSlot {
		variable, _, _ := Split(owner)
		return variable + slotMark + d.optimizer + "/" + d.rest + attributesMark + variableValue
	}
	return d.optimizer + "/" + d.rest + attributesMark + variableValue
}

// Awaits reports whether a key is one that the optimizer may ask for later.
func (u Unbuilt) Awaits(key string) bool {
	return strings.HasSuffix(key, attributesMark+variableValue) && (strings.HasPrefix(key, u.Path+"/") || strings.Contains(key, slotMark+u.Path+"/"))
}

// UnbuiltOptimizers returns them in the order of their nodes.
func (g *Graph) UnbuiltOptimizers() (all []Unbuilt) {
	var places []place
	for id := range g.Nodes {
		node := &g.Nodes[id]
		isListed := node.isListOptimizer() && !node.isWrapper() && !g.inferred && !g.hasSlotLists(node)
		// An optimizer with slots may have made nothing at all, and is then known only by its name.
		mayBeLegacy := len(node.Attributes)+len(node.Slots) == 0 && (len(node.Children) == 0 || len(node.Children) == 1 && node.has("iter"))
		if !isListed && !mayBeLegacy {
			continue
		}
		if places == nil {
			places = g.places()
		}
		if name := strings.ToLower(places[id].edge); isListed || node.has("iter") || isOptimizerName(name) {
			all = append(all, Unbuilt{Path: pathOf(places, id), Listed: isListed, node: id})
		}
	}
	return all
}

func isOptimizerName(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool { return word == "optimizer" || word == "opt" || word == "optim" })
}

// hasSlotLists reports whether a list optimizer is built.
func (g *Graph) hasSlotLists(optimizer *Node) bool {
	return optimizer.has("_index_dict") || slices.ContainsFunc(optimizer.Children, func(e Edge) bool {
		return e.Name == "_trainable_variables" && len(g.Nodes[e.Node].Children) > 0
	})
}

// optimizers returns the nodes of those that keep slots, by path.
func (g *Graph) optimizers(places []place) map[string]int {
	byPath := map[string]int{}
	for id := range g.Nodes {
		if node := &g.Nodes[id]; len(node.Slots) > 0 || node.isListOptimizer() && !node.isWrapper() {
			byPath[pathOf(places, id)] = id
		}
	}
	return byPath
}

// counterpart returns the saved optimizer that an unbuilt one stands for: the one at its path, or the only one.
func (u Unbuilt) counterpart(saved map[string]int, alone bool) (id int, found bool) {
	if len(saved) == 1 && alone {
		return slices.Collect(maps.Values(saved))[0], true
	}
	id, found = saved[u.Path]
	return id, found
}

// className returns what Keras 3 calls an optimizer's class, or "".
func (g *Graph) className(optimizer *Node) string {
	for _, edge := range optimizer.Children {
		if class, _, named := strings.Cut(g.Nodes[edge.Node].fullName(), "/iteration"); edge.Name == "_iterations" && named {
			return strings.TrimRight(class, "_0123456789")
		}
	}
	return ""
}

// Deferred returns the saved values that the unbuilt optimizers of a model will ask for. Each takes only
// those of an optimizer that keeps its slots in the same way. heirs holds the model's key for each saved
// weight's, or is nil if they do not pair one to one; slots in lists then have no known place.
// frozenKeys are weights of the model that are known not to train, whatever the graph shows.
func (g *Graph) Deferred(saved *Graph, heirs map[string]string, frozenKeys ...string) (all []Deferred) {
	unbuilt := g.UnbuiltOptimizers()
	if len(unbuilt) == 0 {
		return nil
	}
	places := saved.places()
	saved.markSlots(places)
	optimizers := saved.optimizers(places)
	heirNodes, own := map[int]int{}, g.owners(slices.Collect(maps.Values(heirs)))
	for key, id := range saved.owners(slices.Collect(maps.Keys(heirs))) {
		heirNodes[id] = own[heirs[key]]
	}
	trains := g.trainability()
	for _, key := range frozenKeys {
		trains[own[key]] = false
	}
	for _, u := range unbuilt {
		id, found := u.counterpart(optimizers, len(unbuilt) == 1)
		from, to := &saved.Nodes[id], &g.Nodes[u.node]
		if !found || from.isListOptimizer() != u.Listed || saved.className(from) != g.className(to) {
			continue
		}
		taken := map[int]bool{}
		add := func(node int, d Deferred) {
			if stored := &saved.Nodes[node]; stored.isVariable() && !taken[node] {
				d.Source, d.optimizer = stored.Attributes[0].Key, u.Path
				if slot := places[node].slot; slot != nil {
					d.Owner = saved.Nodes[slot.Variable].Attributes[0].Key
				}
				all, taken[node] = append(all, d), true
			}
		}
		for _, edge := range from.Children {
			if taken[edge.Node] = to.has(edge.Name); !taken[edge.Node] {
				add(edge.Node, Deferred{rest: escaper.Replace(edge.Name)})
			}
		}
		for _, slot := range from.Slots {
			add(slot.Node, Deferred{rest: escaper.Replace(slot.Name), isSlot: true})
		}
		if !u.Listed || heirs == nil {
			continue
		}
		if moves, ok := g.renumber(saved, saved.trainedBy(from, places), heirNodes, trains, len(optimizers) == 1); ok {
			saved.eachListed(from, moves, add)
		}
	}
	return all
}

// listsByKind returns an optimizer's lists that each hold one kind of slot, in the order of its variables.
func (g *Graph) listsByKind(optimizer *Node) []Edge {
	return slices.DeleteFunc(slices.Clone(optimizer.Children), func(list Edge) bool {
		return list.Name == "_variables" || list.Name == "_trainable_variables" || g.Nodes[list.Node].isOptimizer()
	})
}

// trainedBy returns the variable that each place of an optimizer's lists serves, or 0 where that is not known.
func (g *Graph) trainedBy(optimizer *Node, places []place) (trained []int) {
	if list := g.entriesOf(optimizer, "_trainable_variables"); list != nil {
		for _, entry := range list {
			trained = append(trained, entry.Node)
		}
		return trained
	}
	for _, list := range g.listsByKind(optimizer) {
		for i, entry := range g.Nodes[list.Node].Children {
			if entry.Name != strconv.Itoa(i) { // the list has gaps
				break
			}
			if i == len(trained) {
				trained = append(trained, 0)
			}
			if slot := places[entry.Node].slot; slot != nil {
				trained[i] = slot.Variable
			}
		}
	}
	if trained == nil {
		return []int{0}
	}
	return trained
}

func (g *Graph) entriesOf(n *Node, list string) []Edge {
	if at := slices.IndexFunc(n.Children, func(e Edge) bool { return e.Name == list }); at >= 0 {
		return g.Nodes[n.Children[at].Node].Children
	}
	return nil
}

// eachListed visits the entries of an optimizer's lists that have a known place in the model's. A place in
// the list of a slot's kind holds with any settings. One in _variables does not, so that comes last.
func (g *Graph) eachListed(optimizer *Node, moves renumbering, visit func(node int, d Deferred)) {
	stays := moves.movesNothing()
	for _, list := range g.listsByKind(optimizer) {
		for _, entry := range g.Nodes[list.Node].Children {
			d, name := Deferred{Presumed: !moves.isShown}, entry.Name
			if !stays {
				old, err := strconv.Atoi(name)
				place, known := moves.places[old]
				if err != nil || !known {
					continue
				}
				d.Frozen, name = place == frozen, strconv.Itoa(place)
			}
			d.rest = escaper.Replace(list.Name) + "/" + escaper.Replace(name)
			visit(entry.Node, d)
		}
	}
	for _, entry := range g.entriesOf(optimizer, "_variables") {
		if stays {
			visit(entry.Node, Deferred{Presumed: !moves.isShown, rest: "_variables/" + escaper.Replace(entry.Name)})
		}
	}
}

// With returns a copy of the graph that also stores deferred values under these
// keys. Each has the name of its saved source.
func (g *Graph) With(keys, sources []string, saved *Graph) *Graph {
	extended := &Graph{Nodes: slices.Clone(g.Nodes), Recent: g.Recent}
	for id := range extended.Nodes {
		node := &extended.Nodes[id]
		node.Children, node.Attributes, node.Slots = slices.Clip(node.Children), slices.Clip(node.Attributes), slices.Clip(node.Slots)
	}
	extended.attach(keys)
	if saved == nil {
		return extended
	}
	from, to := saved.owners(sources), extended.owners(keys)
	for i, key := range keys {
		if source, ok := from[sources[i]]; ok && to[key] >= len(g.Nodes) {
			extended.Nodes[to[key]].Attributes[0].FullName = saved.Nodes[source].fullName()
		}
	}
	return extended
}
