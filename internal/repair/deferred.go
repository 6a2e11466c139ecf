package repair

import (
	"maps"
	"slices"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/internal/format/objects"
	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/infer/names"
	"github.com/tfreconcile/tfreconcile/internal/output/advice"
	"github.com/tfreconcile/tfreconcile/internal/output/fold"
	"github.com/tfreconcile/tfreconcile/internal/text/glob"
)

// This file carries saved slots over to an optimizer that is not built yet. The model
// does not list their keys, but asks for them at its first step.

// awaits reports whether an optimizer of the model may ask for a key later.
func (in *Inputs) awaits(key string) bool {
	return slices.ContainsFunc(in.Unbuilt, func(u objects.Unbuilt) bool { return u.Awaits(key) })
}

// outputObjects returns the model's object graph, with the values that it does not show yet.
func (in *Inputs) outputObjects(steps []Resolved) *objects.Graph {
	var keys, sources []string
	for i := range steps {
		if _, wanted := in.wantAt(steps[i].Key); !wanted {
			keys, sources = append(keys, steps[i].Key), append(sources, steps[i].Sources[0])
		}
	}
	if keys == nil {
		return in.Objects
	}
	return in.Objects.With(keys, sources, in.SavedObjects)
}

// heirs returns, by the key of a saved weight, the wanted entry that is made from it. That is -1 where the weight is split or fused.
func (d *drafter) heirs() map[string]int {
	heirs := map[string]int{}
	for i := range d.pairs {
		for _, j := range d.pairs[i].Sources {
			if _, taken := heirs[d.Saved[j].Key]; taken || len(d.pairs[i].Sources) > 1 {
				heirs[d.Saved[j].Key] = -1
			} else if d.pairs[i].Role == layer.Weight {
				heirs[d.Saved[j].Key] = i
			}
		}
	}
	return heirs
}

// heirKeys returns the wanted key for each saved weight's, or nil unless the two sides' weights pair one to one.
func (d *drafter) heirKeys(heirs map[string]int) map[string]string {
	keys := map[string]string{}
	for j, role := range d.Match.SavedRoles {
		if i, found := heirs[d.Saved[j].Key]; found && i >= 0 {
			keys[d.Saved[j].Key] = d.Wanted[i].Key
		} else if role == layer.Weight && len(d.Saved[j].Shape) > 0 {
			return nil
		}
	}
	for i := range d.pairs {
		if pair := &d.pairs[i]; pair.Role == layer.Weight && len(pair.Sources) == 0 && len(d.Wanted[i].Shape) > 0 {
			return nil
		}
	}
	return keys
}

// deferredSteps returns the steps that the given ones imply for unbuilt optimizers, and the saved slots that cannot follow.
func (d *drafter) deferredSteps(steps []Step) (deferred []Step, lost []int) {
	if len(d.Unbuilt) == 0 {
		return nil, nil
	}
	handled, savedAt := map[string]bool{}, byKey(d.Saved)
	made := map[string]*Step{}
	for k := range steps {
		made[steps[k].Key] = &steps[k]
		for _, key := range steps[k].Sources {
			handled[key] = true
		}
	}
	heirs := d.heirs()
	if d.SavedObjects != nil {
		frozen, isStated := d.statedFrozen()
		mayPresume := isStated || d.onlyRenamesWeights()
		for _, value := range d.Objects.Deferred(d.SavedObjects, d.heirKeys(heirs), frozen...) {
			j, isSaved := savedAt[value.Source]
			if !isSaved || handled[value.Source] {
				continue
			}
			if value.Frozen {
				handled[value.Source] = true
			} else if value.Presumed && !mayPresume {
				d.unplaced, handled[value.Source] = append(d.unplaced, j), true
			} else if step, ok := d.deferredStep(value, j, heirs, made); ok {
				deferred, handled[value.Source] = append(deferred, step), true
				d.presumesTraining = d.presumesTraining || value.Presumed && !isStated
			}
		}
	}
	return deferred, d.lostSlots(handled)
}

// statedFrozen returns the keys that the user says no longer train, and whether the user has said which ones do.
func (d *drafter) statedFrozen() (keys []string, isStated bool) {
	for _, w := range d.weights {
		if s := w.stated.on(onTrains, nil); s != nil {
			if isStated = true; s.freezes {
				keys = append(keys, w.wanted.entry.Key)
			}
		}
	}
	return keys, isStated
}

// onlyRenamesWeights reports whether new names are the reason for the repair, and all that it does. Freezing
// a layer leaves no trace in a checkpoint, so it is the likely reason where nothing differs, and it often
// comes with a new head or vocabulary.
func (d *drafter) onlyRenamesWeights() (renames bool) {
	for _, w := range d.weights {
		if len(w.changes)+len(d.Vocabularies) > 0 || !w.saved.shape.Equal(w.wanted.shape) || d.reinit != nil && d.reinit[w.entry] {
			return false
		}
		pair := &d.pairs[w.entry]
		renames = renames || pair.Role == layer.Weight && d.Outcomes[w.entry].Read != pair.Sources[0]
	}
	return renames
}

// deferredStep makes a slot as its variable is made.
func (d *drafter) deferredStep(value objects.Deferred, j int, heirs map[string]int, made map[string]*Step) (Step, bool) {
	step := Step{Tensor: checkpoint.Tensor{Key: value.Key("")}, Action: Copy, Sources: []string{value.Source}}
	if value.Owner != "" {
		i, found := heirs[value.Owner]
		if !found || i < 0 || made[d.Wanted[i].Key] == nil || made[d.Wanted[i].Key].Action == Initialize {
			return step, false
		}
		if own := made[d.Wanted[i].Key]; own.Action != Copy || own.Cast {
			start, known := names.StartOf(d.Saved[j].SlotName())
			step = *own
			step.Tensor, step.Sources = d.Wanted[i].Tensor, []string{value.Source}
			step.Changes = slices.DeleteFunc(slices.Clone(own.Changes), func(c Change) bool { return c.Op == OpAdd })
			if own.Action == Remap || own.Action == Resize {
				if step.Fill, step.FillValue = Constant, start; !known && d.Match.SavedRoles[j] == layer.Slot {
					return step, false
				}
			}
		}
		step.Key = value.Key(d.Wanted[i].Key)
	}
	_, isWanted := d.wantAt(step.Key)
	_, err := d.Resolve(step)
	return step, err == nil && !isWanted
}

// lostSlots returns the saved slots of restored weights that no step takes, where the model's optimizer has none yet.
func (d *drafter) lostSlots(handled map[string]bool) (lost []int) {
	restored := map[*match.Variable]bool{}
	for _, w := range d.weights {
		if !d.isBlocked(w.entry) && (d.reinit == nil || !d.reinit[w.entry]) {
			restored[d.Match.SavedOwner[d.pairs[w.entry].Sources[0]]] = true
		}
	}
	for i := range d.pairs {
		if pair := &d.pairs[i]; pair.Role == layer.Slot && len(pair.Sources) > 0 { // another optimizer, which is built, has it
			delete(restored, d.Match.SavedOwner[pair.Sources[0]])
		}
	}
	for j, role := range d.Match.SavedRoles {
		if role == layer.Slot && !handled[d.Saved[j].Key] && restored[d.Match.SavedOwner[j]] {
			lost = append(lost, j)
		}
	}
	return lost
}

func (d *drafter) isBlocked(i int) bool {
	for why := range obstacles {
		if d.has(i, why) {
			return true
		}
	}
	return false
}

// slotPatterns returns a pattern for each kind of saved slot among the entries.
func (d *drafter) slotPatterns(entries []int) []string {
	patterns := map[string]bool{}
	for _, j := range entries {
		if saved := &d.Saved[j]; saved.Object == nil {
			patterns["*"+glob.Literal(saved.Key[len(saved.Key)-len(saved.SlotName())-1:])] = true
		} else {
			patterns[glob.Literal(saved.Object.SlotScope)+"/*"] = true
		}
	}
	return slices.Sorted(maps.Keys(patterns))
}

func (d *drafter) sayLostSlots(lost []int) []Refusal {
	if len(lost) == 0 {
		return nil
	}
	return []Refusal{d.offerFreshSlots(lost, Refusal{
		Kind:    AboutDropped,
		Summary: "the model's optimizer is not built yet, so nothing shows where it will look for " + fold.Count(len(lost), "saved slot"),
		Advice:  []string{"to keep them, " + buildFirst},
	})}
}

func (d *drafter) sayUnplacedSlots() []Refusal {
	if len(d.unplaced) == 0 {
		return nil
	}
	refusal := Refusal{
		Kind: AboutLayout,
		Summary: "the model's optimizer is not built yet. It will take " + fold.Count(len(d.unplaced), "saved slot") +
			" by position among the weights that train, and no file shows which those are",
		Advice: []string{"if you unfroze a layer or changed the optimizer, " + buildFirst},
	}
	refusal.offer("if the same layers train as before:", advice.Laying("*", onTrains.way(asBefore)))
	refusal.offer("if you froze some, name their keys:", advice.Laying(advice.Glob, onTrains.way(noLonger)))
	return []Refusal{d.offerFreshSlots(d.unplaced, refusal)}
}

const buildFirst = "write the model after optimizer.build(model.trainable_variables), or after one step"

// offerFreshSlots completes a refusal that is about these saved slots.
func (d *drafter) offerFreshSlots(lost []int, refusal Refusal) Refusal {
	var labels []string
	for _, j := range lost {
		labels = append(labels, d.Saved[j].Label())
	}
	var options []advice.Option
	for _, pattern := range d.slotPatterns(lost) {
		options = append(options, advice.Ignore.With(pattern))
	}
	refusal.Evidence = fold.Keys(labels, maxEvidence)
	refusal.offer("to start the optimizer afresh:", options...)
	return refusal
}
