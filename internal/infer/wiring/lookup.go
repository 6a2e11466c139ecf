package wiring

import "slices"

// findLookups returns the Lookup of each key that is a shard of a table, or a
// table in partitions. One that is looked up by both strategies has none.
func (g *Graph) findLookups() map[string]*Lookup {
	lookups := map[string]*Lookup{}
	for id := range g.Flow.Nodes {
		lookup := g.lookupAt(int32(id))
		if lookup == nil || len(lookup.Shards) < 2 || slices.Contains(lookup.Shards, "") {
			continue
		}
		for _, key := range lookup.Shards {
			if earlier, seen := lookups[key]; !seen {
				lookups[key] = lookup
			} else if earlier != nil && earlier.Strategy != lookup.Strategy {
				lookups[key] = nil
			}
		}
	}
	return lookups
}

// lookupAt reads the two ways to look up shards: the tokens are dealt out to
// them, as embedding_lookup does, or the shards are joined first.
func (g *Graph) lookupAt(id int32) *Lookup {
	f := g.Flow
	switch n := &f.Nodes[id]; n.Op {
	case "DynamicPartition":
		lookup := &Lookup{Strategy: strategies[f.At(n.Input(1)).Op], Shards: make([]string, len(g.readers[id]))}
		count := 0
		for _, reader := range g.readers[id] {
			gather := &f.Nodes[reader]
			if shard := int(gather.Input(1).Output); gather.Op == Gather && shard >= 0 && shard < len(lookup.Shards) {
				lookup.Shards[shard], count = f.At(gather.Input(0)).Key, max(count, shard+1)
			}
		}
		lookup.Shards = lookup.Shards[:count]
		if lookup.Strategy != "" {
			return lookup
		}
	case Concat:
		if slices.Equal(f.concatAxis(n), []float64{0}) && g.isGathered(id) {
			lookup := &Lookup{Strategy: Div}
			for _, shard := range n.Inputs[:len(n.Inputs)-1] {
				lookup.Shards = append(lookup.Shards, f.At(shard).Key)
			}
			return lookup
		}
	}
	return nil
}

// strategies says what the op that picks a token's shard stands for.
var strategies = map[string]Strategy{"Mod": Mod, "Maximum": Div, "FloorDiv": Div}

func (g *Graph) isGathered(id int32) bool {
	return slices.ContainsFunc(g.readers[id], func(reader int32) bool {
		n := &g.Flow.Nodes[reader]
		return n.Op == Gather && n.Input(0).Node == id
	})
}
