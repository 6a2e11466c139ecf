package cause

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/infer/names"
	"github.com/tfreconcile/tfreconcile/internal/output/advice"
	"github.com/tfreconcile/tfreconcile/internal/output/fold"
)

// This file words the causes in which the model is configured otherwise.

func (f *finder) vocabulary(c *Cause) {
	settings := f.sizesOf(c)
	c.Summary = fmt.Sprintf("the model is built for %s tokens, the checkpoint was trained with %s", wantedSizes(settings), savedSizes(settings))
	for _, s := range settings[:min(len(settings), 2)] {
		table := s.variables[max(0, slices.IndexFunc(s.variables, func(v *match.Variable) bool { return names.IsEmbedding(v.Path) }))]
		i := f.entryOf(c, table)
		if i < 0 {
			continue
		}
		pair := &f.Match.Pairs[i]
		wanted, saved := []int{i}, pair.Sources
		if pair.Table != nil {
			wanted, saved = pair.Table.Wanted, pair.Table.Saved
		}
		c.Evidence = append(c.Evidence, "model       "+describeTable(f.Wanted, wanted, table.Shape),
			"checkpoint  "+describeTable(f.Saved, saved, table.Sources[0].Shape))
	}
	c.Advice = []string{
		"use the vocabulary file that the checkpoint was trained with; one that is generated again differs",
		"a rename or a resize alone would be wrong, since rows stand for other tokens; given both files, fix moves the rows by token",
	}
	if grown := settings[0]; grown.growth() > 0 && grown.variables[0].ShardCount() == 1 {
		c.Advice = append(c.Advice, "only if the new tokens were appended to the old ones, fix "+advice.Resize.String()+" keeps the leading rows")
	}
}

// sizesOf records the cause's settings in it, and returns them.
func (f *finder) sizesOf(c *Cause) []*setting {
	settings := f.settingsOf(c.Kind)
	for _, s := range settings {
		c.Sizes = append(c.Sizes, s.Size)
	}
	return settings
}

// entryOf returns the cause's first entry that holds the variable's own values, or -1.
func (f *finder) entryOf(c *Cause, v *match.Variable) int {
	for _, i := range c.Entries {
		if pair := &f.Match.Pairs[i]; pair.Variable == v && pair.Role != layer.Slot && len(pair.Sources) > 0 {
			return i
		}
	}
	return -1
}

func describeTable(entries []layer.Entry, shards []int, shape checkpoint.Shape) string {
	if len(shards) == 1 && entries[shards[0]].Shape != nil {
		return Title(&entries[shards[0]]) + "  " + shape.String()
	}
	keys := make([]string, len(shards))
	for k, i := range shards {
		keys[k] = entries[i].Label()
	}
	return fmt.Sprintf("%s  %s in all", strings.Join(fold.Keys(keys, 1), " "), shape)
}

func joinSizes(settings []*setting, size func(*setting) int64) string {
	var texts []string
	for _, s := range settings[:min(len(settings), 3)] {
		texts = append(texts, fmt.Sprint(size(s)))
	}
	if last := len(texts) - 1; last > 0 {
		return strings.Join(texts[:last], ", ") + " and " + texts[last]
	}
	return strings.Join(texts, "")
}

func savedSizes(settings []*setting) string {
	return joinSizes(settings, func(s *setting) int64 { return s.Saved })
}

func wantedSizes(settings []*setting) string {
	return joinSizes(settings, func(s *setting) int64 { return s.Wanted })
}

// shapes shows a few of the cause's variables with both shapes, matrices first.
func (f *finder) shapes(c *Cause, limit int) []string {
	var entries []int
	seen := map[*match.Variable]bool{nil: true}
	for _, i := range c.Entries {
		if v := f.Match.Pairs[i].Variable; !seen[v] && f.Match.Pairs[i].Role != layer.Slot && v.Used && v.Form != match.Same {
			seen[v], entries = true, append(entries, i)
		}
	}
	slices.SortStableFunc(entries, func(a, b int) int { return min(len(f.Wanted[b].Shape), 2) - min(len(f.Wanted[a].Shape), 2) })
	var lines []string
	for _, i := range entries[:min(len(entries), limit)] {
		v := f.Match.Pairs[i].Variable
		name := Title(&f.Wanted[i])
		if v.ShardCount() > 1 {
			name = v.Path
		}
		lines = append(lines, fmt.Sprintf("%s  %s saved, %s wanted", name, v.Sources[0].Shape, v.Shape))
	}
	if len(entries) > limit {
		lines = append(lines, fmt.Sprintf("and %d more", len(entries)-limit))
	}
	return lines
}

func (f *finder) width(c *Cause) {
	c.Evidence = f.shapes(c, 3)
	c.Advice = []string{"build the model with the checkpoint's sizes, from the config that came with it; cutting or padding would not keep what it learned"}
	settings := f.sizesOf(c)
	if len(settings) == 0 {
		c.Summary = subject(len(c.Entries), "has", "have") + " another rank than in the checkpoint, so the layers are built otherwise"
		return
	}
	noun := "hidden size"
	switch settings[0].uses {
	case asWindow:
		noun = "kernel size"
	case asPositions:
		noun = "maximum length"
	}
	c.Summary = fmt.Sprintf("%s %s saved, %s wanted", noun, savedSizes(settings), wantedSizes(settings))
}

func (f *finder) head(c *Cause) {
	settings := f.sizesOf(c)
	classes, outputs := "classes", "outputs"
	if savedSizes(settings) == "1" {
		classes, outputs = "class", "output"
	}
	c.Summary = fmt.Sprintf("%s %s saved, %s wanted", savedSizes(settings), classes, wantedSizes(settings))
	c.Evidence = f.shapes(c, 3)
	c.Advice = []string{
		fmt.Sprintf("to use the model as it was trained, build it with %s %s", savedSizes(settings), outputs),
		fmt.Sprintf("to fine-tune, start the head afresh with %s; %s is right only if the leading classes are the same ones", advice.Reinit, advice.Resize),
	}
	if growth := settings[0].growth(); growth == 1 || growth == -1 {
		c.Advice[0] += "; a difference of one may be a background class"
	}
}

func (f *finder) input(c *Cause) {
	settings := f.sizesOf(c)
	noun := "features"
	if len(settings[0].variables[0].Shape) > 3 {
		noun = "channels"
	}
	c.Summary = fmt.Sprintf("%s input %s saved, %s wanted", savedSizes(settings), noun, wantedSizes(settings))
	c.Evidence = f.shapes(c, 3)
	c.Advice = []string{
		"feed the model input of the size that it was trained on; after a flatten, the image size sets this number",
		fmt.Sprintf("to train on the new input, start this layer afresh with %s, or keep the leading %s with %s", advice.Reinit, noun, advice.Resize),
	}
	if s := settings[0]; s.variables[0].JoinsState() { // its sizes count the state too
		c.Summary = fmt.Sprintf("the number of input %s differs by %+d from the saved one", noun, s.growth())
		c.Advice[1] = "to train on the new input, start this layer afresh with " + advice.Reinit.String()
	}
}

func (f *finder) depth(c *Cause) {
	main := slices.MaxFunc(f.stacks.all, func(a, b *stack) int { return a.changedWeights() - b.changedWeights() })
	c.Sizes = []Size{{int64(len(main.saved)), int64(len(main.wanted))}}
	c.Summary = fmt.Sprintf("`%s` has %s in the checkpoint and %d in the model", main.pattern(), fold.Count(len(main.saved), "layer"), len(main.wanted))
	if len(main.saved) == len(main.wanted) {
		c.Summary = fmt.Sprintf("layers of `%s` were inserted in one place and removed in another", main.pattern())
	}
	var others []string
	for _, k := range f.stacks.all {
		if k != main && len(k.saved) != len(k.wanted) {
			others = append(others, fmt.Sprintf("%s: %d saved, %d wanted", k.pattern(), len(k.saved), len(k.wanted)))
		}
	}
	c.Evidence = fold.Clip(others, 2)
	for _, line := range f.unpaired(c) {
		c.Evidence = append(c.Evidence, "new: "+line)
	}
	c.Rules = f.ownRules(c)
	c.Evidence = slices.Concat(c.Evidence, ruleLines(c.Rules), f.wrongLayers(c), f.shapes(c, 2))
	c.Advice = []string{"build the model with the checkpoint's number of layers"}
	if len(main.wanted) >= len(main.saved) {
		c.Advice = append(c.Advice, "to grow the model, initialize the new layers and train again; a neighbour's weights are no source for them")
	}
}
