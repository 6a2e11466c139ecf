package reconcile

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tfreconcile/tfreconcile/internal/infer/cause"
	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/infer/names"
	"github.com/tfreconcile/tfreconcile/internal/verdict"
)

var (
	statuses = [...]Status{
		verdict.OK: StatusOK, verdict.Missing: StatusMissing, verdict.WrongShape: StatusShape,
		verdict.WrongDType: StatusDType, verdict.Unsliceable: StatusOK,
	}
	confidences = [...]Confidence{match.Low: ConfidenceLow, match.Medium: ConfidenceMedium, match.High: ConfidenceHigh}
)

// report puts the analysis in its public form.
func (a *analysis) report() *Report {
	var variables []Variable
	var listing sync.WaitGroup
	listing.Go(func() { variables = a.variables() }) // for a large model, as much work as all the rest
	r := &Report{
		Schema: schema, Verdict: a.verdict(), Checkpoint: a.checkpoint.Name, Loader: a.loader,
		Causes: make([]Cause, len(a.causes)), Unused: []string{}, Placeholders: []Placeholder{},
		Choices: a.choices(), Notes: a.notes(), Model: a.model.Name, Saved: a.savedTensors(), analysis: a,
	}
	r.Export, r.Unsettled = a.export, append([]string{}, a.restore.Open...)
	for i, c := range a.causes {
		r.Causes[i] = Cause{
			Kind: CauseKind(c.Kind), Summary: c.Summary, Advice: strings.Join(c.Advice, "\n"),
			Evidence: append([]string{}, c.Evidence...), Rules: make([]Rule, len(c.Rules)), Sizes: make([]Size, len(c.Sizes)),
		}
		for k, size := range c.Sizes {
			r.Causes[i].Sizes[k] = Size(size)
		}
		for k, rule := range c.Rules {
			from, to := rule.Narrowed()
			r.Causes[i].Rules[k] = Rule{From: from, To: to, In: rule.In, Variables: rule.Variables}
		}
	}
	leftovers, read := a.leftovers(), a.readEntries(len(a.saved))
	for _, j := range leftovers {
		if !read[j] {
			r.Unused = append(r.Unused, a.saved[j].Key)
		}
	}
	r.Warnings = a.warnings(leftovers)
	listing.Wait()
	r.Variables = variables
	for i := range a.wanted {
		share, elements := &r.Weights, max(a.wanted[i].Shape.Elements(), 0)
		if r.Variables[i].State {
			share = &r.State
		}
		if a.wanted[i].Object.IsCopy() {
			continue // its weight is counted
		}
		share.Total += elements
		if a.sound(i) {
			share.Restored += elements
		}
	}
	return r
}

func (a *analysis) verdict() Verdict {
	switch {
	case a.restore.Raises() || a.readsDamage || a.atBest == VerdictFails:
		return VerdictFails
	case a.restore.Guessed:
		return VerdictUnknown
	case !a.restore.Clean() || a.atBest == VerdictSilentlyWrong || a.isMisled() || a.scrambled != nil:
		return VerdictSilentlyWrong
	case a.restore.Unsure || a.restore.Unsettled || !a.model.Complete:
		return VerdictUnknown
	}
	return VerdictRestores
}

// sound reports whether the loader fills a wanted entry from its true, intact source.
func (a *analysis) sound(i int) bool {
	return cause.Sound(a.restore.Outcomes[i], &a.match.Pairs[i]) && (a.mainCause == nil || a.mainCause[i] < 0)
}

func (a *analysis) variables() []Variable {
	variables := make([]Variable, len(a.wanted))
	keys := make([]string, 0, len(a.wanted))
	causes, evidence := slices.Clone(a.mainCause), map[match.Evidence][]Evidence{}
	for i := range variables {
		pair, start := &a.match.Pairs[i], len(keys)
		for _, source := range pair.Sources {
			keys = append(keys, a.saved[source].Key)
		}
		if evidence[pair.Evidence] == nil {
			evidence[pair.Evidence] = slices.Clip(evidenceOf(pair.Evidence))
		}
		variables[i] = Variable{
			Tensor: a.wanted[i].Tensor, Status: statuses[a.restore.Outcomes[i].Status], Sources: slices.Clip(keys[start:]),
			Confidence: confidences[pair.Confidence], State: pair.Role == layer.Slot || pair.Role == layer.Counter,
			Evidence: evidence[pair.Evidence], Form: a.form(i), Object: objectOf(a.wanted[i].Object),
		}
		if read := a.restore.Outcomes[i].Read; read >= 0 {
			variables[i].Reads, variables[i].Saved = a.saved[read].Key, &a.saved[read].Tensor
		} else if len(pair.Sources) == 1 {
			variables[i].Saved = &a.saved[pair.Sources[0]].Tensor
		}
		if causes != nil && causes[i] >= 0 {
			variables[i].Cause = &causes[i]
		}
	}
	return variables
}

func evidenceOf(set match.Evidence) []Evidence {
	all := []Evidence{}
	for name := range set.Names() {
		all = append(all, Evidence(name))
	}
	return all
}

// leftovers returns the saved entries that are no variable's source.
func (a *analysis) leftovers() (leftovers []int) {
	if a.model.Partial {
		return nil // the rest of the model may read them
	}
	isSource := make([]bool, len(a.saved))
	for _, pair := range a.match.Pairs {
		for _, source := range pair.Sources {
			isSource[source] = true
		}
	}
	for j := range isSource {
		if !isSource[j] {
			leftovers = append(leftovers, j)
		}
	}
	return leftovers
}

func (a *analysis) choices() []Choice {
	choices, seen := []Choice{}, map[string]bool{}
	for _, v := range a.match.Wanted {
		if choice := v.Choice; choice != nil && !seen[choice.Wanted] && a.loader != LoaderWarmStart {
			seen[choice.Wanted] = true
			choices = append(choices, Choice{Wanted: choice.Wanted, Candidates: slices.Clone(choice.Candidates)})
		}
	}
	slices.SortFunc(choices, func(x, y Choice) int { return names.Compare(x.Wanted, y.Wanted) })
	return choices
}

func (a *analysis) notes() []string {
	notes := append([]string{}, slices.Concat(a.checkpoint.Notes, a.model.Notes, a.restore.Notes)...)
	add := func(applies bool, note string) {
		if applies {
			notes = append(notes, note)
		}
	}
	add(!a.checkpoint.Complete && !a.restore.Clean(), "the checkpoint is a pasted listing: a key that is missing here may only be missing from the paste")
	add(!a.model.Complete && !a.model.Partial, "the model is a pasted listing, which may be partial")
	add(a.restore.ByName, "one side is name-based and the other object-based, so TensorFlow goes by the variables' names")
	add(a.restore.Refusal == verdict.NothingMatched, "load_weights raises, since nothing but the root object matches")
	notes = append(notes, a.warmStartNotes()...)
	notes = append(notes, a.wirings.notes()...)
	notes = append(notes, a.twinNotes()...)
	for _, pattern := range a.ignored.Unused() {
		notes = append(notes, fmt.Sprintf("the ignored pattern %q matches nothing; a pattern matches whole keys, so end a scope with /*", pattern))
	}
	for _, v := range a.vocabularies {
		notes = append(notes, v.notes(a)...)
	}
	return notes
}
