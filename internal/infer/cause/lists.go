package cause

import (
	"fmt"
	"strings"

	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/output/fold"
)

// examples shows a few of the cause's entries beside their sources.
func (f *finder) examples(c *Cause, limit int) []string {
	var lines []string
	for _, i := range c.Entries {
		if sources := f.Match.Pairs[i].Sources; len(sources) > 0 && len(lines) < limit {
			from, to := Title(&f.Saved[sources[0]]), Title(&f.Wanted[i])
			if from == to && !f.Wanted[i].IsFromKeras() {
				from, to = f.Saved[sources[0]].Key, f.Wanted[i].Key
			}
			if from != to {
				lines = append(lines, from+" -> "+to)
			}
		}
	}
	if len(lines) > 0 && len(c.Entries) > len(lines) {
		lines = append(lines, fmt.Sprintf("and %d more", len(c.Entries)-len(lines)))
	}
	return lines
}

// keys folds the wanted entries that accept takes, or all of the cause's.
func (f *finder) keys(c *Cause, accept func(pair *match.Pair) bool) []string {
	var entries []*layer.Entry
	for _, i := range c.Entries {
		if accept == nil || accept(&f.Match.Pairs[i]) {
			entries = append(entries, &f.Wanted[i])
		}
	}
	return List(entries, maxEvidence)
}

// unpaired describes the cause's variables that have no source.
func (f *finder) unpaired(c *Cause) []string {
	var entries []*layer.Entry
	var owners []*match.Variable
	for _, i := range c.Entries {
		if pair := &f.Match.Pairs[i]; len(pair.Sources) == 0 && pair.Role != layer.Slot {
			entries, owners = append(entries, &f.Wanted[i]), append(owners, pair.Variable)
		}
	}
	return f.branches.list(entries, owners, maxEvidence)
}

// ListUnpaired is List for entries whose owners are unpaired. A scope that is
// unpaired as a whole stands for everything in it.
func ListUnpaired(result *match.Result, entries []*layer.Entry, owners []*match.Variable, limit int) []string {
	return findBranches(result).list(entries, owners, limit)
}

func (b branches) list(entries []*layer.Entry, owners []*match.Variable, limit int) []string {
	if len(entries) <= 4 {
		return List(entries, limit)
	}
	var texts []string
	seen := map[string]bool{}
	for i, e := range entries {
		text := e.Label()
		if branch := b.around(owners[i].Variable); branch != nil && strings.HasPrefix(text, branch.Path+"/") {
			text = branch.Path + "/*"
		}
		if !seen[text] {
			seen[text], texts = true, append(texts, text)
		}
	}
	return spell(entries[0], fold.Keys(texts, limit))
}

// spell writes paths as Python does if they are those of objects.
func spell(example *layer.Entry, lines []string) []string {
	for i := 0; i < len(lines) && example.Object != nil && !example.IsFromKeras(); i++ {
		lines[i] = strings.ReplaceAll(lines[i], "/", ".")
	}
	return lines
}

// List describes entries in about limit lines.
func List(entries []*layer.Entry, limit int) []string {
	texts := make([]string, len(entries))
	if len(entries) == 0 || entries[0].Object != nil && !entries[0].IsFromKeras() && len(entries) <= limit {
		for i, e := range entries {
			texts[i] = Title(e)
		}
		return texts
	}
	for i, e := range entries {
		texts[i] = e.Label()
	}
	return spell(entries[0], fold.Keys(texts, limit))
}
