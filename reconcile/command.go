package reconcile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfreconcile/tfreconcile/internal/cause"
	"github.com/tfreconcile/tfreconcile/internal/glob"
	"github.com/tfreconcile/tfreconcile/internal/match"
	"github.com/tfreconcile/tfreconcile/internal/plain"
)

// maxReinitFlags is how many variables a suggested command starts afresh by name.
const maxReinitFlags = 12

// unrepairable are the causes that only another setting or another file mends.
var unrepairable = []cause.Kind{cause.Width, cause.WrongCheckpoint, cause.Files}

// fixCommand suggests the one command that deals with all the causes, or none.
func (a *analysis) fixCommand() string {
	if len(a.causes) == 0 || a.checkpoint.reader == nil || !a.model.complete ||
		slices.ContainsFunc(a.causes, func(c cause.Cause) bool { return slices.Contains(unrepairable, c.Kind) }) {
		return ""
	}
	flags, ok := a.repairFlags()
	if !ok {
		return ""
	}
	words := slices.Concat([]string{"tfreconcile", "fix", pathWord(a.checkpoint.name), pathWord(cmp.Or(a.model.name, "MODEL"))},
		a.optionFlags(), flags, []string{"-o", "fixed/model.ckpt"})
	for i, word := range words {
		words[i] = plain.Shell(word)
	}
	return strings.Join(words, " ")
}

// pathWord keeps a path from being read as a flag.
func pathWord(path string) string {
	if len(path) > 1 && path[0] == '-' {
		return "./" + path
	}
	return path
}

func renameWord(saved, wanted string) string {
	return plain.Shell(saved + "=" + wanted)
}

// optionFlags repeats the options that the comparison depends on.
func (a *analysis) optionFlags() (flags []string) {
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				flags = append(flags, flag, value)
			}
		}
	}
	add("--loader", string(a.options.Loader))
	add("--saver", a.options.Saver)
	add("--tags", strings.Join(a.options.Tags, ","))
	add("--ignore", a.options.Ignore...)
	for _, rename := range a.options.Renames {
		add("--rename", rename.Old+"="+rename.New)
	}
	return flags
}

// repairFlags returns the permissions that a repair needs.
func (a *analysis) repairFlags() (flags []string, ok bool) {
	var fresh []string // keys whose values cannot come from the checkpoint
	accept := false
	for i := range a.match.Pairs {
		pair := &a.match.Pairs[i]
		if pair.Confidence == match.Low || a.wanted[i].Shape.Elements() < 0 && len(pair.Sources) == 0 {
			return nil, false
		}
		accept = accept || pair.Confidence == match.Medium && (len(pair.Sources) > 0 || a.restore.Outcomes[i].Read >= 0)
		if len(pair.Sources) == 0 {
			fresh = append(fresh, a.wanted[i].Key)
		}
	}
	if accept {
		flags = append(flags, "--accept", "medium")
	}
	initializes := len(fresh) > 0
	var reinit []string
	for _, c := range a.causes {
		switch c.Kind {
		case cause.DType:
			flags = append(flags, "--cast")
		case cause.Vocabulary:
			flags = append(flags, a.vocabularyFlags(c)...)
		default:
			for _, i := range c.Entries {
				if a.needsFreshValues(i, c.Kind) && !slices.Contains(reinit, a.wanted[i].Key) && len(reinit) <= maxReinitFlags {
					reinit = append(reinit, a.wanted[i].Key)
				}
			}
		}
	}
	for _, key := range reinit {
		flags = append(flags, "--reinit", glob.Literal(key))
	}
	switch {
	case !a.canInitialize(slices.Concat(fresh, reinit)):
		flags = append(flags, "--fill-from", cmp.Or(a.model.values, "FRESH_CHECKPOINT"))
	case initializes:
		flags = append(flags, "--init")
	}
	return flags, len(reinit) <= maxReinitFlags
}

// needsFreshValues reports whether the cause leaves an entry's source of no use.
// Slots go with their variable.
func (a *analysis) needsFreshValues(i int, kind cause.Kind) bool {
	pair := &a.match.Pairs[i]
	switch {
	case len(pair.Sources) == 0 || pair.Role == match.Slot:
		return false
	case pair.Variable == nil:
		return kind == cause.TrainingState && !a.wanted[i].Shape.Equal(a.saved[pair.Sources[0]].Shape)
	}
	return pair.Variable.Form == match.Resized && (kind == cause.Head || kind == cause.InputSize || kind == cause.Depth)
}

// vocabularyFlags names a pair of files for each size that changed.
func (a *analysis) vocabularyFlags(c cause.Cause) (flags []string) {
	for i := range c.Settings {
		old, replacement := "OLD_VOCAB", "NEW_VOCAB"
		if c.Settings > 1 {
			old, replacement = old+"_"+string(rune('A'+i)), replacement+"_"+string(rune('A'+i))
		}
		if i < len(a.vocabularies) {
			old, replacement = cmp.Or(a.vocabularies[i].old.path, old), cmp.Or(a.vocabularies[i].new.path, replacement)
		}
		flags = append(flags, "--old-vocab", old, "--new-vocab", replacement)
	}
	return flags
}

func (a *analysis) canInitialize(keys []string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool {
		if a.model.graph == nil {
			return true
		}
		_, err := a.model.graph.Initializer(key, 0)
		return err != nil
	})
}
