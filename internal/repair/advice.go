package repair

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfreconcile/tfreconcile/internal/infer/cause"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/infer/wiring"
	"github.com/tfreconcile/tfreconcile/internal/output/advice"
	"github.com/tfreconcile/tfreconcile/internal/output/fold"
)

// This file words why keys stay unmet, and which flag would help.

// maxPatterns is how many times advice repeats one flag.
const maxPatterns = 12

var (
	// A checkpoint that stands for the model may be trained, so it is never suggested as the source of fresh values.
	fillOption   = advice.FillFrom.With(advice.FreshCheckpoint)
	acceptOption = advice.Accept.With("medium")
	anyRename    = advice.Rename.With("OLD=NEW")
)

// wording is how the keys with one obstacle are refused. Its summary has a place for their count.
type wording struct {
	kind    Kind
	summary string
	explain func(d *drafter, entries []int, r *Refusal)
}

var wordings = [obstacles]wording{
	unrelated:          {AboutSource, "the checkpoint seems to belong to another model: nothing in it fits %s", (*drafter).sayUnrelated},
	unsettled:          {AboutSource, "the evidence does not settle the source of %s", (*drafter).sayUnsettled},
	guessed:            {AboutSource, "the source of %s is likely, but not certain", (*drafter).sayGuessed},
	otherVocabulary:    {AboutVocabulary, "the number of tokens differs in %s", (*drafter).sayOtherVocabulary},
	doubtfulTokens:     {AboutVocabulary, "the sizes do not settle which vocabulary, if any, belongs to %s", (*drafter).sayDoubtfulTokens},
	unknownOrientation: {AboutLayout, "the shapes do not show in which order the axes of %s are stored", sayDoubt(unknownOrientation)},
	unknownFlatten:     {AboutLayout, "one side seems to have the channels first, so a flattened map may meet %s in another order", sayDoubt(unknownFlatten)},
	otherJoin:          {AboutLayout, "the graphs concatenate the inputs of %s in other orders", (*drafter).sayOtherJoin},
	unknownHeads:       {AboutLayout, "nothing shows how the parts lie in the fused layer of %s", sayDoubt(unknownHeads)},
	unknownGates:       {AboutLayout, "nothing shows the order of the gates in %s", sayDoubt(unknownGates)},
	unknownForgetBias:  {AboutLayout, "the two cells may add other constants to the forget gate of %s", sayDoubt(unknownForgetBias)},
	unknownTokenRows:   {AboutVocabulary, "the vocabulary may lie among other rows in %s, and must move everywhere or nowhere", sayDoubt(unknownTokenRows)},
	unknownScale:       {AboutLayout, "TensorFlow 1's momentum sums gradients and Keras's sums steps, and no graph gives the learning rate for %s", (*drafter).sayUnknownScale},
	unknownStrategy:    {AboutLayout, "no graph shows how the tokens lie in the shards of %s", (*drafter).sayUnknownStrategy},
	otherSize:          {AboutSize, "the size differs in %s", (*drafter).sayOtherSize},
	otherDType:         {AboutDType, "the dtype differs in %s", (*drafter).sayOtherDType},
	neverSaved:         {AboutFresh, "the checkpoint never had %s", (*drafter).sayNeverSaved},
	noFreshValues:      {AboutFresh, "there are no fresh values for %s", (*drafter).sayNoFreshValues},
	noStartingValue:    {AboutFresh, "nothing shows what the optimizer starts the new rows of %s at", (*drafter).sayNoStartingValue},
	lostCount:          {AboutFresh, "Adam's slots would be restored without their count of steps, in %s", (*drafter).sayLostCount},
	halfState:          {AboutFresh, "the saved optimizer has only some of the model's slots, and others beside them, in %s", (*drafter).sayHalfState},
	misfit:             {AboutLayout, "no step can make %s from the saved values", (*drafter).sayMisfit},
}

func (d *drafter) refusals() []Refusal {
	refusals := d.vocabularyRefusals()
	wrongFiles := len(refusals) > 0
	for why, entries := range d.blocked {
		// Without permission to initialize, that is the one thing to say.
		if obstacle(why) == noFreshValues && len(d.blocked[neverSaved]) > 0 {
			entries = slices.DeleteFunc(slices.Clone(entries), func(i int) bool { return d.has(i, neverSaved) })
		}
		if len(entries) == 0 {
			continue
		}
		wording := wordings[why]
		refusal := Refusal{Kind: wording.kind, Summary: fmt.Sprintf(wording.summary, fold.Count(len(entries), "key")), Evidence: d.names(entries)}
		wording.explain(d, entries, &refusal)
		for _, i := range entries {
			refusal.Keys = append(refusal.Keys, d.Wanted[i].Key)
		}
		if obstacle(why) == otherVocabulary && wrongFiles {
			refusals[0].Keys = refusal.Keys // asking for the files again would only confuse
		} else {
			refusals = append(refusals, refusal)
		}
	}
	return append(refusals, d.leftBehind()...)
}

func (r *Refusal) offer(when string, options ...advice.Option) {
	r.Offers = append(r.Offers, Offer{when, options})
}

func (d *drafter) has(i int, why obstacle) bool {
	_, found := slices.BinarySearch(d.blocked[why], i)
	return found
}

func (d *drafter) labels(entries []int) []string {
	labels := make([]string, len(entries))
	for k, i := range entries {
		labels[k] = d.Wanted[i].Label()
	}
	return labels
}

func (d *drafter) names(entries []int) []string {
	return fold.Keys(d.labels(d.leaders(entries)), maxEvidence)
}

// lines describes a few of the entries, each in one line.
func (d *drafter) lines(entries []int, describe func(i int) string) (lines []string) {
	entries = d.leaders(entries)
	for k, i := range entries {
		if k == maxEvidence && len(entries) > k+1 {
			return append(lines, fmt.Sprintf("and %d more", len(entries)-k))
		}
		lines = append(lines, d.Wanted[i].Label()+describe(i))
	}
	return lines
}

// options gives a flag once for each of the patterns that choose just these entries.
func (d *drafter) options(entries []int, with func(pattern string) advice.Option) (options []advice.Option) {
	patterns := d.patternsFor(entries)
	if len(patterns) > maxPatterns {
		patterns = []string{advice.Glob}
	}
	for _, pattern := range patterns {
		options = append(options, with(pattern))
	}
	return options
}

// reinitOptions adds the source of fresh values, where the graph has none.
func (d *drafter) reinitOptions(entries []int) []advice.Option {
	if d.canInitialize(entries) {
		return d.options(entries, advice.Reinit.With)
	}
	return append(d.options(entries, advice.Reinit.With), fillOption)
}

// canInitialize reports whether there are fresh values for the entries and their companions.
func (d *drafter) canInitialize(entries []int) bool {
	chosen := make([]bool, len(d.Wanted))
	for _, i := range entries {
		chosen[i] = true
	}
	d.addCompanions(chosen)
	for i := range chosen {
		if chosen[i] {
			if _, err := d.initialization(i); err != nil {
				return false
			}
		}
	}
	return true
}

func (*drafter) sayUnrelated(_ []int, r *Refusal) {
	r.Advice = []string{"check both paths; if the two do belong together, say how with " + anyRename.String()}
}

func (d *drafter) sayUnsettled(entries []int, r *Refusal) {
	if choices := d.choices(entries); len(choices) > 0 {
		r.Evidence = fold.Clip(choices, maxEvidence)
	}
	r.Advice = []string{fmt.Sprintf("say which it is with %s; for a layer that is new, use %s", anyRename, advice.Reinit.With(advice.Glob))}
}

// choices lists the renames that would settle the entries.
func (d *drafter) choices(entries []int) (lines []string) {
	seen := map[string]bool{}
	for _, i := range entries {
		v := d.pairs[i].Variable
		if v == nil || v.Choice == nil || len(v.Choice.Candidates) == 0 || seen[v.Choice.Wanted] {
			continue
		}
		seen[v.Choice.Wanted] = true
		flags := make([]string, len(v.Choice.Candidates))
		for k, candidate := range v.Choice.Candidates {
			flags[k] = advice.Renaming(candidate, v.Choice.Wanted).String()
		}
		lines = append(lines, strings.Join(flags, "  or  "))
	}
	return lines
}

func (d *drafter) sayGuessed(entries []int, r *Refusal) {
	var moved, staying []int // a key that is its own source says the least
	for _, i := range entries {
		if sources := d.pairs[i].Sources; len(sources) == 1 && d.Saved[sources[0]].Key == d.Wanted[i].Key {
			staying = append(staying, i)
		} else {
			moved = append(moved, i)
		}
	}
	r.Evidence = d.lines(append(moved, staying...), func(i int) string {
		pair := &d.pairs[i]
		if len(pair.Sources) == 0 {
			return "  seems to be new"
		}
		sources := make([]string, len(pair.Sources))
		for k, j := range pair.Sources {
			sources[k] = d.Saved[j].Label()
		}
		if pair.Variable != nil && pair.Variable.Form == match.Transposed {
			sources[0] += ", transposed"
		}
		return "  from " + strings.Join(fold.Clip(sources, 3), " + ")
	})
	r.offer("if that is right, add", acceptOption)
	r.Advice = []string{fmt.Sprintf("if not, name the source with %s, or use %s for a new layer", anyRename, advice.Reinit.With(advice.Glob))}
}

func (d *drafter) sizeLines(entries []int) []string {
	seen := map[*match.Variable]bool{}
	entries = slices.DeleteFunc(d.leaders(entries), func(i int) bool {
		pair := &d.pairs[i]
		repeated := pair.Table != nil && seen[pair.Variable]
		seen[pair.Variable] = true
		return repeated
	})
	return d.lines(entries, func(i int) string {
		from, to := d.shapes(i)
		if table := d.pairs[i].Table; table != nil && len(table.Wanted) > 1 {
			return fmt.Sprintf(" and its other shards  %v saved, %v wanted", from, to)
		}
		return fmt.Sprintf("  %v saved, %v wanted", from, to)
	})
}

func (d *drafter) sayOtherVocabulary(entries []int, r *Refusal) {
	r.Evidence = d.sizeLines(entries)
	var files []advice.Option
	old, replacement := d.missingVocabularies()
	for k := range old {
		files = append(files, advice.OldVocab.With(old[k]), advice.NewVocab.With(replacement[k]))
	}
	r.offer("to move the rows by token, give both files:", files...)
	d.offerResize("only if tokens were added or removed at the end, keep the leading rows:", entries, r)
}

func (*drafter) sayDoubtfulTokens(_ []int, r *Refusal) {
	r.offer("to go by names, so that of two pairs of files the first is the source's, and rows move only in tables and output layers, add", acceptOption)
	r.Advice = []string{
		fmt.Sprintf("%s says that an axis counts tokens, and %s that none does", advice.Laying(advice.Glob, onTokens.way("AXIS", 0)), onTokens.way(none)),
		fmt.Sprintf("%s shows what becomes of each key; with %s it prints a plan that you can correct and pass to %s", advice.DryRun, advice.JSON, advice.Plan),
	}
}

// sayDoubt offers each reading for all the entries that it is one of.
func sayDoubt(why obstacle) func(d *drafter, entries []int, r *Refusal) {
	return func(d *drafter, entries []int, r *Refusal) {
		r.Evidence = d.sizeLines(entries)
		d.offerReadings(why, entries, r)
		if d.SavedWiring == nil && why != unknownTokenRows {
			r.Advice = append(r.Advice, "the graph that wrote the checkpoint may show it: "+advice.SavedGraph.With(advice.SavedGraphFile).String())
		}
	}
}

// offerReadings makes one offer of every entry's first reading, one of their second, and so on.
func (d *drafter) offerReadings(why obstacle, entries []int, r *Refusal) {
	for rank := 0; ; rank++ {
		var readings []answer
		byWay, isLast := map[string][]int{}, true
		for _, i := range entries {
			for _, doubt := range d.doubts[i] {
				if doubt.why != why {
					continue
				}
				own := doubt.readings[min(rank, len(doubt.readings)-1)]
				if isLast = isLast && rank+1 >= len(doubt.readings); byWay[own.way] == nil {
					readings = append(readings, own)
				}
				byWay[own.way] = append(byWay[own.way], i)
			}
		}
		var options []advice.Option
		for _, own := range readings {
			options = append(options, d.options(byWay[own.way], func(pattern string) advice.Option { return advice.Laying(pattern, own.way) })...)
		}
		if r.offer(readings[0].when+":", options...); isLast {
			return
		}
	}
}

func (d *drafter) sayOtherJoin(entries []int, r *Refusal) {
	d.offerReadings(otherJoin, entries, r)
	r.Advice = []string{"to compute what the saved model did, concatenate them in its order"}
}

func (d *drafter) sayUnknownScale(entries []int, r *Refusal) {
	d.offerReadings(unknownScale, entries, r)
	r.offer("to start it afresh:", d.reinitOptions(entries)...)
}

func (d *drafter) sayUnknownStrategy(entries []int, r *Refusal) {
	r.Evidence = d.sizeLines(entries)
	r.offer("if they are dealt to the shards in turn, as TensorFlow 1's embedding_lookup does by default:", advice.PartitionStrategy.With(string(wiring.Mod)))
	r.offer("if each shard holds a run of tokens, as with feature columns:", advice.PartitionStrategy.With(string(wiring.Div)))
}

func (d *drafter) sayOtherSize(entries []int, r *Refusal) {
	r.Evidence = d.sizeLines(entries)
	if len(d.ofKind(entries, cause.Width)) > 0 {
		r.Advice = []string{
			"build the model with the checkpoint's sizes; cutting or padding a hidden size does not keep what it learned",
			fmt.Sprintf("to go on all the same, use %s for fresh values, or %s for the leading part", advice.Reinit.With(advice.Glob), advice.Resize.With(advice.Glob)),
		}
		return
	}
	r.offer("to train these again from fresh values:", d.reinitOptions(entries)...)
	d.offerResize("only if the leading classes or features are the same ones, keep them:", entries, r)
}

func (d *drafter) offerResize(when string, entries []int, r *Refusal) {
	if !slices.ContainsFunc(entries, d.shiftsState) {
		r.offer(when, d.options(entries, advice.Resize.With)...)
	}
}

func (d *drafter) sayOtherDType(entries []int, r *Refusal) {
	r.Evidence = d.lines(entries, func(i int) string {
		return fmt.Sprintf("  %v saved, %v wanted", d.Saved[d.pairs[i].Sources[0]].DType, d.Wanted[i].DType)
	})
	r.offer("to convert the values, add", advice.Option{Flag: advice.Cast})
}

func (d *drafter) sayNeverSaved(entries []int, r *Refusal) {
	if slices.ContainsFunc(entries, func(i int) bool { return d.has(i, noFreshValues) }) {
		r.offer("to take fresh values from a checkpoint of the newly built model, add", fillOption)
	} else {
		r.offer("to fill in the graph's own initial values, add", advice.Option{Flag: advice.Init})
	}
}

func (d *drafter) sayNoFreshValues(entries []int, r *Refusal) {
	if d.Filler != nil || d.Graph != nil {
		r.Evidence = d.lines(entries, d.reason)
	} else {
		r.Summary += ": " + errNoGraph.Error()
	}
	if d.Filler != nil {
		r.Advice = []string{fmt.Sprintf("give %s a checkpoint that this very model wrote, once it and its optimizer were built", advice.FillFrom)}
	} else {
		r.offer("take them from a checkpoint of the newly built model:", fillOption)
	}
}

func (*drafter) sayNoStartingValue(_ []int, r *Refusal) {
	r.offer("take them from a checkpoint of the newly built model and optimizer:", fillOption)
}

func (d *drafter) sayLostCount(entries []int, r *Refusal) {
	r.Evidence = d.lines(entries, d.reason)
	r.offer("to count from zero, which makes the next steps too small:", d.reinitOptions(entries)...)
	r.Advice = []string{fmt.Sprintf("a plan can make it with the op %s or %s, given the decay rate", OpCount, OpPower)}
}

func (d *drafter) sayHalfState(entries []int, r *Refusal) {
	r.offer("if it is another optimizer, start all its slots afresh:", d.reinitOptions(entries)...)
	r.Advice = []string{"if a slot only has another name, say so with " + anyRename.String()}
}

func (d *drafter) sayMisfit(entries []int, r *Refusal) {
	r.Evidence = d.lines(entries, d.reason)
	r.offer("to go on without those values:", d.reinitOptions(entries)...)
}

func (d *drafter) reason(i int) string { return ": " + d.reasons[i] }

// warnings says where a resize or a guess that the user allowed is unlikely to be what is meant.
func (d *drafter) warnings() (warnings []Warning) {
	warn := func(kind string, entries []int, format string, flags ...any) {
		if len(entries) > 0 {
			keys := strings.Join(fold.Keys(d.labels(d.leaders(entries)), 2), ", ")
			warnings = append(warnings, Warning{kind, fmt.Sprintf(format, append([]any{keys}, flags...)...)})
		}
	}
	warn(aboutVocabulary, slices.DeleteFunc(d.ofKind(d.resized, cause.Vocabulary), func(i int) bool {
		return len(d.kindsOf(i)) > 1 && len(d.Vocabularies) > 0
	}), "resizing %s keeps rows by position, which is right only if tokens were added or removed at the end; %s and %s move them by token",
		advice.OldVocab, advice.NewVocab)
	warn(aboutResize, d.ofKind(d.resized, cause.Head),
		"resizing %s is right only if the leading classes are the same ones; otherwise use %s", advice.Reinit)
	warn(aboutResize, d.ofKind(d.resized, cause.Width),
		"resizing %s changes a hidden size, which does not keep what the model learned")
	warn(aboutVocabulary, d.unmoved, "an axis of %s has the vocabulary's size, and is taken for a hidden size: its values do not move")
	if d.presumesTraining {
		warnings = append(warnings, Warning{aboutOptimizer, "the model's optimizer is not built yet, and will take its slots by position. " +
			"They are right only if it is the saved kind and trains the same layers, which no file shows. If you froze a layer, add " +
			advice.Laying(advice.Glob, onTrains.way(noLonger)).String() + "; if you unfroze one, " + buildFirst})
	}
	return warnings
}

func (d *drafter) ofKind(entries []int, kind cause.Kind) []int {
	return slices.DeleteFunc(slices.Clone(entries), func(i int) bool { return !slices.Contains(d.kindsOf(i), kind) })
}
