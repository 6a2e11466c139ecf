package objects

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// The optimizers of Keras 2.11 and later keep their slots in lists, in the order of the model's
// trainable variables. No file records that order, so this file works it out from the objects.

// listing is one order in which a model may list its variables.
type listing struct {
	order []int
	rank  map[int]int // of each node in order
}

// listings returns the variables outside optimizers as Keras lists them, and as tf.Module does.
// A checkpoint does not say which of the two an object is.
func (g *Graph) listings() [2]listing {
	return [2]listing{g.list(func(n *Node) []Edge { return n.Children }), g.list(g.moduleOrder)}
}

func (g *Graph) list(children func(*Node) []Edge) listing {
	l, seen := listing{rank: map[int]int{}}, make([]bool, len(g.Nodes))
	for stack := []int{0}; len(stack) > 0; {
		id := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if seen[id] {
			continue
		}
		seen[id] = true
		node := &g.Nodes[id]
		if node.isVariable() {
			l.rank[id], l.order = len(l.order), append(l.order, id)
		}
		if !node.isOptimizer() {
			for _, edge := range slices.Backward(children(node)) {
				stack = append(stack, edge.Node)
			}
		}
	}
	return l
}

// moduleOrder puts an object's own variables first, and sorts by name. Lists, and what is plainly Keras's, keep their order.
func (g *Graph) moduleOrder(n *Node) []Edge {
	if n.exported || n.has("0") || n.has("layer_with_weights-0") || n.isKeras3() {
		return n.Children
	}
	depth := func(e Edge) int {
		if g.Nodes[e.Node].isVariable() {
			return 0
		}
		return 1
	}
	return slices.SortedFunc(slices.Values(n.Children), func(a, b Edge) int { return cmp.Or(depth(a)-depth(b), strings.Compare(a.Name, b.Name)) })
}

// holds reports whether variables come in the listing's order. Zero stands for one that is not known.
func (l listing) holds(variables []int) bool {
	known := slices.DeleteFunc(slices.Clone(variables), func(id int) bool { return id == 0 })
	return slices.IsSortedFunc(known, func(a, b int) int { return l.rank[a] - l.rank[b] })
}

// naming finds variables by their own names, which need not be unique.
type naming struct {
	listing
	byName map[string][]int
}

func (g *Graph) namings(places []place) (all [2]naming) {
	for k, l := range g.listings() {
		all[k] = naming{l, map[string][]int{}}
		for _, id := range l.order {
			if name := g.Nodes[id].fullName(); name != "" && !places[id].state {
				all[k].byName[name] = append(all[k].byName[name], id)
			}
		}
	}
	return all
}

// servedByName returns the variable that each entry of a list is named after, or 0. Variables of one name
// take their entries in the order of the listing that fits all the names. Where two fit, they must agree.
func (g *Graph) servedByName(entries []Edge, namings [2]naming) []int {
	places := map[string][]int{}
	for i, entry := range entries {
		name := namedSuffix(g.Nodes[entry.Node].fullName(), namings[0].byName)
		places[name] = append(places[name], i)
	}
	var served [2][]int
	var fits [2]bool
	for k, naming := range namings {
		served[k] = make([]int, len(entries))
		for name, named := range places {
			for rank, i := range named {
				if variables := naming.byName[name]; len(named) == len(variables) {
					served[k][i] = variables[rank]
				}
			}
		}
		fits[k] = naming.holds(served[k])
	}
	if fits[0] != fits[1] {
		return served[slices.Index(fits[:], true)]
	}
	for i := range entries {
		if served[0][i] != served[1][i] {
			served[0][i] = 0
		}
	}
	return served[0]
}

// trainability returns whether each variable trains, as far as a SavedModel shows it. A frozen
// layer's variables keep their own flag, so the lists that Keras exports tell.
func (g *Graph) trainability() map[int]bool {
	trains, listed := map[int]bool{}, make([]bool, len(g.Nodes))
	for id := range g.Nodes {
		node := &g.Nodes[id]
		if node.untrainable {
			trains[id] = false
		}
		for _, list := range node.Children {
			isTrainable := list.Name == "trainable_variables"
			if listed[list.Node] || !isTrainable && list.Name != "non_trainable_variables" {
				continue
			}
			listed[list.Node] = true
			for _, entry := range g.Nodes[list.Node].Children {
				if earlier, known := trains[entry.Node]; earlier || !known {
					trains[entry.Node] = isTrainable
				}
			}
		}
	}
	return trains
}

// renumbering says where an unbuilt optimizer will look for the entries of the saved one's lists.
type renumbering struct {
	places  map[int]int // for each saved place, the new one, or frozen
	isShown bool        // the model says which of its weights train
}

const frozen = -1

func (r renumbering) movesNothing() bool {
	for from, to := range r.places {
		if from != to {
			return false
		}
	}
	return true
}

// renumber is given the saved variable at each place of the lists, or 0 where that is not known, and
// the model's node for each saved one. It fails where the files allow several answers.
// An optimizer that is alone is taken to train whatever the model shows to be trainable.
func (g *Graph) renumber(saved *Graph, trained []int, heirs map[int]int, trains map[int]bool, alone bool) (r renumbering, ok bool) {
	from, to := saved.listings(), g.listings()
	isWhole := !slices.Contains(trained, 0)
	var answers []renumbering
	for k := range from {
		order := trained
		if !isWhole {
			order = slices.DeleteFunc(slices.Clone(from[k].order), func(id int) bool { return heirs[id] == 0 })
		} else if !from[k].holds(trained) {
			continue
		}
		answers = append(answers, to[k].renumber(order, heirs, trains, alone))
		if slices.ContainsFunc(saved.Nodes, func(n Node) bool { return n.isKeras3() }) {
			break // Keras 3 trains no tf.Module
		}
	}
	if answers == nil { // the program lists them in an order of its own, which holds if nothing moved
		return g.renumber(saved, []int{0}, heirs, trains, false)
	}
	r = answers[0]
	return r, maps.Equal(r.places, answers[len(answers)-1].places) && (isWhole || r.movesNothing())
}

func (l listing) renumber(trained []int, heirs map[int]int, trains map[int]bool, alone bool) renumbering {
	r, oldPlace := renumbering{places: map[int]int{}, isShown: true}, map[int]int{}
	for place, id := range trained {
		_, isShown := trains[heirs[id]]
		r.places[place], oldPlace[heirs[id]], r.isShown = frozen, place, r.isShown && isShown
	}
	next := 0
	for _, id := range l.order {
		place, wasTrained := oldPlace[id]
		if willTrain, isShown := trains[id]; isShown && !willTrain || !wasTrained && (!willTrain || !alone) {
			continue
		}
		if wasTrained {
			r.places[place] = next
		}
		next++
	}
	return r
}
