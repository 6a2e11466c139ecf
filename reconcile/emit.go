package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tfreconcile/tfreconcile/internal/match"
	"github.com/tfreconcile/tfreconcile/internal/plain"
	"github.com/tfreconcile/tfreconcile/internal/verdict"
)

// PythonForm is a way to apply renames in a TensorFlow 1 style program, without
// a new checkpoint.
type PythonForm string

// The forms. Each is also the name that the Python code defines.
const (
	VarList       PythonForm = "var_list"       // for tf.train.Saver
	AssignmentMap PythonForm = "assignment_map" // for tf.train.init_from_checkpoint
)

var pythonUsage = map[PythonForm]string{
	VarList:       "tf.train.Saver(var_list).restore(session, checkpoint), after the initializer",
	AssignmentMap: "tf.train.init_from_checkpoint(checkpoint, assignment_map), before the initializer",
}

const pythonTemplate = `# Run this once the model is built. Then call
# %[1]s.
import tensorflow.compat.v1 as tf

checkpoint = %[2]s
saved_keys = {
%[3]s}
%[4]s%[5]s = {}
for variable in tf.global_variables():
    part = variable._save_slice_info
    key = saved_keys.get(part.full_name if part else variable.op.name)
    if key is not None:
        %[5]s[key] = %[5]s.get(key, []) + [variable] if part else variable
`

// WritePython writes Python code that maps each variable to its source. It takes
// only sources of high confidence that fit as they are, and names the variables
// that it leaves out.
func (r *Report) WritePython(w io.Writer, form PythonForm) error {
	a := r.analysis
	switch {
	case pythonUsage[form] == "":
		return fmt.Errorf("unknown form %q: choose %s or %s", form, VarList, AssignmentMap)
	case a == nil:
		return errors.New("the report does not come from a comparison")
	case a.model.objects != nil:
		return errors.New("an object-based model restores by its attributes, not through a map of names: write a repaired checkpoint instead")
	}
	var mapped, omitted strings.Builder
	taken := map[int]bool{}
	for i, want := range a.wants {
		name := plain.Python(cmp.Or(want.Variable, want.Key))
		if reason := a.whyNotMapped(i, taken); reason != "" {
			fmt.Fprintf(&omitted, "# Not restored: %s (%s)\n", name, reason)
			continue
		}
		source := a.match.Pairs[i].Sources[0]
		taken[source] = true
		fmt.Fprintf(&mapped, "    %s: %s,\n", name, plain.Python(a.saved[source].Key))
	}
	_, err := fmt.Fprintf(w, pythonTemplate, pythonUsage[form], plain.Python(r.Checkpoint), &mapped, &omitted, form)
	return err
}

func (a *analysis) whyNotMapped(i int, taken map[int]bool) string {
	pair, want := &a.match.Pairs[i], &a.wants[i]
	if len(pair.Sources) == 0 {
		return "it has no source"
	}
	source := &a.saved[pair.Sources[0]]
	switch {
	case pair.Confidence < match.High && !(pair.StandIn && pair.Variable.Confidence == match.High):
		return "its source is not settled; see --rename"
	case a.model.graph != nil && want.Variable == "":
		return "it is no variable"
	case len(pair.Sources) > 1 || !verdict.Compatible(want.Shape, source.Shape) || pair.Variable != nil && pair.Variable.Form != match.Same,
		want.DType != source.DType && want.DType != 0 && source.DType != 0, pair.Offset != 0:
		return "its source has another shape, layout or dtype"
	case taken[pair.Sources[0]]:
		return "its source already fills another variable"
	}
	return ""
}
