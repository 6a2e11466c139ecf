package repair

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tfreconcile/tfreconcile/internal/infer/layer"
	"github.com/tfreconcile/tfreconcile/internal/infer/match"
	"github.com/tfreconcile/tfreconcile/internal/output/advice"
	"github.com/tfreconcile/tfreconcile/internal/text/glob"
)

// choose marks the entries that the patterns name, with their slots and averages.
func (d *drafter) choose(flag advice.Flag, patterns []string) ([]bool, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	set, chosen := glob.Compile(patterns), make([]bool, len(d.Wanted))
	for i := range d.Wanted {
		chosen[i] = d.Matches(set, &d.Wanted[i])
	}
	if unused := set.Unused(); unused != nil {
		return nil, fmt.Errorf("%s %q: it matches none of the model's keys; a pattern matches whole keys or object paths, not variables' own names, so end a scope with /*", string(flag), unused[0])
	}
	d.addCompanions(chosen)
	return chosen, nil
}

// addCompanions marks the companions of each variable whose own entries are all marked.
func (d *drafter) addCompanions(chosen []bool) {
	whole := map[*match.Variable]bool{}
	for i := range chosen {
		if pair := &d.pairs[i]; chosen[i] && pair.Role == layer.Weight && pair.Variable != nil {
			whole[pair.Variable] = true
		}
	}
	for i := range chosen {
		if pair := &d.pairs[i]; !chosen[i] && pair.Role == layer.Weight {
			delete(whole, pair.Variable)
		}
	}
	for i := range chosen {
		chosen[i] = chosen[i] || whole[d.pairs[i].Variable]
	}
}

// patternsFor returns few patterns that choose the entries, their companions, and nothing else.
func (d *drafter) patternsFor(entries []int) (patterns []string) {
	chosen := make([]bool, len(d.Wanted))
	for _, i := range entries {
		chosen[i] = true
	}
	d.addCompanions(chosen)
	// A scope serves if it has two of the entries, and none that is not chosen.
	leaders, members := d.leaders(entries), map[string]int{}
	for _, i := range leaders {
		eachScope(d.Wanted[i].Label(), func(scope string) { members[scope]++ })
	}
	for i := range d.Wanted {
		if !chosen[i] {
			eachScope(d.Wanted[i].Key, func(scope string) { delete(members, scope) })
			eachScope(d.Wanted[i].Label(), func(scope string) { delete(members, scope) })
		}
	}
	for _, i := range leaders {
		name := d.Wanted[i].Label()
		pattern, most := glob.Literal(name), 2
		eachScope(name, func(scope string) {
			if members[scope] >= most {
				pattern, most = glob.Literal(scope)+"*", members[scope]
			}
		})
		patterns = append(patterns, pattern)
	}
	slices.Sort(patterns)
	if patterns = slices.Compact(patterns); len(patterns) > maxPatterns {
		return d.widened(patterns, chosen)
	}
	return patterns
}

var digits = regexp.MustCompile(`\d+`)

// widened puts * in place of the patterns' numbers, wherever that chooses nothing more.
func (d *drafter) widened(patterns []string, chosen []bool) (fewer []string) {
	byWide := map[string][]string{}
	for _, pattern := range patterns {
		wide := digits.ReplaceAllString(pattern, "*")
		byWide[wide] = append(byWide[wide], pattern)
	}
	if len(byWide) > maxPatterns {
		return patterns
	}
	for _, wide := range slices.Sorted(maps.Keys(byWide)) {
		own, set := []string{wide}, glob.Compile([]string{wide})
		for i := range d.Wanted {
			if !chosen[i] && d.Matches(set, &d.Wanted[i]) {
				own = byWide[wide]
				break
			}
		}
		fewer = append(fewer, own...)
	}
	return fewer
}

// leaders leaves out the entries that come along with another of them.
func (d *drafter) leaders(entries []int) []int {
	led := map[*match.Variable]bool{}
	for _, i := range entries {
		if pair := &d.pairs[i]; pair.Role == layer.Weight && pair.Variable != nil {
			led[pair.Variable] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(entries), func(i int) bool {
		return d.pairs[i].Role != layer.Weight && led[d.pairs[i].Variable]
	})
}

// eachScope visits the beginnings of a name that end with "/", the shortest first.
func eachScope(name string, visit func(scope string)) {
	for end := 0; ; {
		length := strings.IndexByte(name[end:], '/')
		if length < 0 {
			return
		}
		end += length + 1
		visit(name[:end])
	}
}
