package reconcile

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfreconcile/tfreconcile/internal/infer/cause"
	"github.com/tfreconcile/tfreconcile/internal/output/advice"
	"github.com/tfreconcile/tfreconcile/internal/output/plain"
	"github.com/tfreconcile/tfreconcile/internal/repair"
	"github.com/tfreconcile/tfreconcile/internal/store"
)

// unrepairable are the causes that only another setting or another file mends.
var unrepairable = []cause.Kind{cause.Width, cause.WrongCheckpoint, cause.Files}

// suggestFix gives a report the one repair that deals with all the causes, if there is one.
func (a *analysis) suggestFix(ctx context.Context, r *Report) (err error) {
	if r.Fix, err = a.fixOptions(ctx); r.Fix == nil {
		return err
	}
	model, output := pathWord(a.model.Name), "fixed/"+a.model.OutputName()
	if model == "" || model == store.StreamName {
		model = advice.ModelFile
	}
	if filepath.Base(filepath.Dir(a.checkpoint.Name)) == filepath.Dir(output) {
		output = "fixed-again/" + a.model.OutputName()
	}
	words := slices.Concat([]string{programFor(store.Of(a.options.FS)), "fix", pathWord(a.checkpoint.Name), model}, advice.Words(r.Fix.flags()), []string{"-o", output})
	values := slices.Clone(words)
	for _, layout := range r.Fix.Layouts {
		values = append(values, layout.Way)
	}
	for i, word := range words {
		words[i] = plain.Shell(word)
	}
	r.FixCommand, r.Placeholders = strings.Join(words, " "), placeholdersAmong(values)
	return nil
}

// programFor names the program that can read the files.
func programFor(files store.Store) string {
	if files.Buckets != nil {
		return advice.CloudProgram
	}
	return advice.Program
}

func (a *analysis) isRepairable() bool {
	return a.loader != LoaderWarmStart && a.atBest == "" && a.checkpoint.Reader != nil && a.model.Complete &&
		len(a.damage)+len(a.modelRefusals()) == 0 &&
		!slices.ContainsFunc(a.causes, func(c cause.Cause) bool { return slices.Contains(unrepairable, c.Kind) })
}

// fixOptions returns nil if there is nothing to repair, or no safe way to.
func (a *analysis) fixOptions(ctx context.Context) (*PlanOptions, error) {
	var vocabularies []repair.Vocabulary
	movesRows := false
	for i := range a.vocabularies {
		if v := &a.vocabularies[i]; v.paired() {
			vocabularies = append(vocabularies, repair.Vocabulary{OldPath: v.old.Path, NewPath: v.new.Path, Mapping: &v.mapping})
			movesRows = movesRows || v.mapping.Changes()
		}
	}
	if len(a.causes) == 0 && !movesRows || !a.isRepairable() {
		return nil, nil
	}
	in := a.repairInputs()
	in.Vocabularies = vocabularies
	// Reading the graphs is slow, and most repairs do not depend on them.
	s, needsGraphs := repair.Suggest(in, a.pairing())
	if needsGraphs {
		err := a.withGraphs(ctx, func(pairing *repair.Pairing) error {
			if pairing.SavedWiring != nil || pairing.WantedWiring != nil {
				s, _ = repair.Suggest(in, pairing)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if s == nil || len(a.causes) == 0 && len(s.OldVocabs) == 0 {
		return nil, nil
	}
	return a.planOptions(s), nil
}

// planOptions adds a suggestion to the options that the comparison depends on.
func (a *analysis) planOptions(s *repair.Suggestion) *PlanOptions {
	options := &PlanOptions{
		Options: Options{
			FS: a.options.FS, Loader: a.options.Loader, Saver: a.model.Choice.Saver, Tags: slices.Clone(a.model.Choice.Tags),
			SavedGraph: a.options.SavedGraph, Ignore: slices.Concat(a.options.Ignore, s.Ignore), Renames: slices.Clone(a.options.Renames),
			OldVocabs: s.OldVocabs, NewVocabs: s.NewVocabs,
		},
		Cast: s.Cast, Init: s.Init, Reinit: s.Reinit, PartitionStrategy: PartitionStrategy(s.Strategy), FillFrom: s.FillFrom,
	}
	if s.NeedsLook {
		options.Accept = advice.Confidence
	} else if s.Medium {
		options.Accept = ConfidenceMedium
	}
	for _, layout := range s.Layouts {
		options.Layouts = append(options.Layouts, Layout(layout))
	}
	return options
}

// flags returns the command line's flags for the options that a suggestion sets.
func (o *PlanOptions) flags() (options []advice.Option) {
	add := func(flag advice.Flag, values ...string) {
		for _, value := range values {
			if value != "" {
				options = append(options, flag.With(value))
			}
		}
	}
	turnOn := func(flag advice.Flag, isOn bool) {
		if isOn {
			options = append(options, advice.Option{Flag: flag})
		}
	}
	add(advice.Loader, string(o.Loader))
	add(advice.Saver, o.Saver)
	add(advice.Tags, strings.Join(o.Tags, ","))
	add(advice.SavedGraph, pathWord(o.SavedGraph))
	add(advice.Ignore, o.Ignore...)
	for _, rename := range o.Renames {
		options = append(options, advice.Renaming(rename.Old, rename.New))
	}
	add(advice.Accept, string(o.Accept))
	turnOn(advice.Cast, o.Cast)
	for i := range o.OldVocabs {
		add(advice.OldVocab, o.OldVocabs[i])
		add(advice.NewVocab, o.NewVocabs[i])
	}
	add(advice.PartitionStrategy, string(o.PartitionStrategy))
	for _, layout := range o.Layouts {
		options = append(options, advice.Laying(layout.Pattern, layout.Way))
	}
	add(advice.Reinit, o.Reinit...)
	add(advice.FillFrom, o.FillFrom)
	turnOn(advice.Init, o.Init)
	return options
}

// pathWord keeps a path from being read as a flag.
func pathWord(path string) string {
	if len(path) > 1 && path[0] == '-' {
		return "./" + path
	}
	return path
}

// Placeholder is a word of [Report].FixCommand that has to be replaced before the command runs.
type Placeholder struct {
	Word    string `json:"word"`
	Meaning string `json:"meaning"` // what to put in its place
}

func placeholdersAmong(words []string) []Placeholder {
	placeholders := []Placeholder{}
	for _, word := range words {
		if p := (Placeholder{word, advice.Meaning(word)}); p.Meaning != "" && !slices.Contains(placeholders, p) {
			placeholders = append(placeholders, p)
		}
	}
	return placeholders
}
