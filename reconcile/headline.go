package reconcile

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tfreconcile/tfreconcile/internal/output/fold"
)

// headline says the verdict in one line.
func (r *Report) headline() (label, rest string) {
	total := fold.Count(len(r.Variables), "variable")
	switch {
	case r.Verdict == VerdictUnknown && len(r.Unsettled) > 0:
		return "cannot tell:", " nothing is seen to be wrong, but the files do not settle " + strings.Join(fold.Clip(r.Unsettled, 1), ", ")
	case r.Verdict == VerdictUnknown:
		return "cannot tell:", fmt.Sprintf(" nothing is wrong with the %s seen, but the input is incomplete", total)
	case r.Loader == LoaderWarmStart:
		return r.warmStartHeadline()
	case r.Verdict == VerdictRestores:
		return "restores:", fmt.Sprintf(" %s from %s", total, r.Checkpoint)
	case r.Verdict == VerdictSilentlyWrong:
		return "silently wrong:", fmt.Sprintf(" %s will raise nothing, yet %s", r.library(), r.problems())
	case r.Export != "":
		return "restore fails:", fmt.Sprintf(" the export %s will not load and serve", r.Export)
	}
	return "restore fails:", " " + r.problems()
}

// library names what runs the loader.
func (r *Report) library() string {
	if r.Loader == LoaderLoadWeights || r.Loader == LoaderByName {
		return "Keras"
	}
	return "TensorFlow"
}

// clause says what becomes of some variables. Its preposition leads to the checkpoint's name.
type clause struct {
	count                         int
	singular, plural, preposition string
}

// clauses counts the variables by what goes wrong with them.
func (r *Report) clauses() []clause {
	statuses := map[Status]int{}
	var misread, perhapsMisread, scrambled int
	values := "the wrong optimizer state"
	for i := range r.Variables {
		v := &r.Variables[i]
		statuses[v.Status]++
		if v.Status != StatusOK || v.Cause == nil {
			continue
		}
		isMisread := v.readsAnother() || r.Causes[*v.Cause].Kind == CauseNumbering
		if isMisread && !v.State {
			values = "another layer's values"
		}
		switch {
		case isMisread && v.Confidence == ConfidenceHigh:
			misread++
		case isMisread:
			perhapsMisread++
		case v.Form == FormResharded && r.Verdict == VerdictSilentlyWrong:
			scrambled++
		}
	}
	missing := clause{statuses[StatusMissing], "is missing", "are missing", "from"}
	otherShape := clause{statuses[StatusShape], "has another shape", "have another shape", "in"}
	if r.Verdict == VerdictSilentlyWrong {
		missing = clause{missing.count, "is never restored", "are never restored", "from"}
		otherShape = clause{otherShape.count, "takes the wrong shape", "take the wrong shape", "from"}
	}
	return slices.DeleteFunc([]clause{
		missing,
		otherShape,
		{statuses[StatusDType], "has another dtype", "have another dtype", "in"},
		{misread, "gets " + values, "get " + values, "from"},
		{perhapsMisread, "may hold " + values, "may hold " + values, "from"},
		{scrambled, "gets rows in another order", "get rows in another order", "from"},
	}, func(c clause) bool { return c.count == 0 })
}

// problems joins the clauses: "2 of 9 variables are missing, and 1 has another shape in ckpt".
func (r *Report) problems() string {
	clauses := r.clauses()
	if len(clauses) == 0 {
		return r.library() + " cannot read " + r.Checkpoint
	}
	parts := make([]string, len(clauses))
	for i, c := range clauses {
		subject := strconv.Itoa(c.count)
		if i == 0 {
			subject += fmt.Sprintf(" of %d %s", len(r.Variables), fold.Verb(len(r.Variables), "variable", "variables"))
		}
		parts[i] = subject + " " + fold.Verb(c.count, c.singular, c.plural)
	}
	return fmt.Sprintf("%s %s %s", strings.Join(parts, ", and "), clauses[len(clauses)-1].preposition, r.Checkpoint)
}

// readsAnother reports whether the loader fills the variable, and not from its source.
func (v *Variable) readsAnother() bool {
	return v.Status == StatusOK && v.Cause != nil && !slices.Equal(v.Sources, []string{v.Reads})
}

// tally says how much of the model the loader fills rightly.
func (r *Report) tally() string {
	matching := 0
	for i := range r.Variables {
		if v := &r.Variables[i]; v.Status == StatusOK && v.Cause == nil {
			matching++
		}
	}
	text := fmt.Sprintf("%d of %d %s", matching, len(r.Variables), fold.Verb(len(r.Variables), "variable matches", "variables match"))
	if r.Weights.Total > 0 {
		text += fmt.Sprintf(": %s of %s", r.Weights.percent(), fold.Count(r.Weights.Total, "parameter"))
		if r.State.Total > 1 {
			text += fmt.Sprintf(", and %s of the optimizer state", r.State.percent())
		}
	}
	return fmt.Sprintf("%s (loader: %s)", text, r.Loader)
}

// percent never rounds a part to nothing or to everything.
func (s Share) percent() string {
	value := 100 * float64(s.Restored) / float64(s.Total)
	switch {
	case s.Restored > 0 && value < 1:
		return "under 1%"
	case s.Restored < s.Total && value > 99:
		return "over 99%"
	}
	return fmt.Sprintf("%.0f%%", math.Round(value))
}

// fixHeading introduces FixCommand, and says so if the repair takes the first of several candidates.
// It reads only the JSON's fields, so that a decoded report prints the same.
func (r *Report) fixHeading() string {
	const heading = "to write a repaired checkpoint"
	isGuess := func(v Variable) bool { return v.Confidence == ConfidenceMedium && len(v.Sources) > 0 }
	if len(r.Choices) > 0 && slices.ContainsFunc(r.Variables, isGuess) {
		return heading + ", if the first guess for each is right"
	}
	return heading
}

func (r *Report) warmStartHeadline() (label, rest string) {
	loaded := 0
	for i := range r.Variables {
		if r.Variables[i].Status == StatusOK {
			loaded++
		}
	}
	share := fmt.Sprintf("%d of %s from %s", loaded, fold.Count(len(r.Variables), "variable"), r.Checkpoint)
	switch r.Verdict {
	case VerdictRestores:
		return "restores:", " the warm start loads " + share
	case VerdictSilentlyWrong:
		return "silently wrong:", " TensorFlow will raise nothing, yet the warm start loads " + share
	}
	return "restore fails:", " the graph's initializers cannot be run on " + r.Checkpoint
}
