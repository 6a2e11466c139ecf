package repair

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfreconcile/tfreconcile/internal/fold"
	"github.com/tfreconcile/tfreconcile/internal/match"
)

// Line is a step as it is shown.
type Line struct {
	Sources     []string
	Key, Detail string
}

// Rows returns the keys and the detail of each step. If those are more than the
// limit, and not all are asked for, steps that are alike share a row.
func Rows(lines []Line, limit int, all bool) (rows [][2]string) {
	if all || len(lines) <= limit {
		slices.SortStableFunc(lines, func(a, b Line) int { return match.CompareNatural(a.Key, b.Key) })
		for _, line := range lines {
			rows = append(rows, [2]string{line.keys(), line.Detail})
		}
		return rows
	}
	groups := groupAlike(lines)
	for k, group := range groups {
		if k == limit && len(groups) > limit+1 {
			rest := 0
			for _, group := range groups[k:] {
				rest += len(group.lines)
			}
			return append(rows, [2]string{fmt.Sprintf("and %d more; -v lists every key", rest), ""})
		}
		rows = append(rows, group.row())
	}
	return rows
}

func (l Line) keys() string {
	switch sources := shorten(l.Sources); {
	case len(sources) == 0 || len(sources) == 1 && l.Sources[0] == l.Key:
		return Short(l.Key)
	case len(sources) > 3:
		return strings.Join(fold.Keys(sources, 1), " ") + " -> " + Short(l.Key)
	default:
		return strings.Join(sources, " + ") + " -> " + Short(l.Key)
	}
}

// alike is steps with one rename, or whose keys differ only in numbers.
type alike struct {
	rename string
	lines  []Line
}

func groupAlike(lines []Line) []alike {
	var groups []alike
	index := map[string]int{}
	for _, line := range lines {
		rename, name := "", ""
		if line.Detail == "" && len(line.Sources) == 1 {
			rename = difference(line.Sources[0], line.Key)
			name = rename
		} else {
			name = string(fold.AppendSkeleton(nil, line.keys()+"\n"+line.Detail))
		}
		at, ok := index[name]
		if !ok {
			at, index[name], groups = len(groups), len(groups), append(groups, alike{rename: rename})
		}
		groups[at].lines = append(groups[at].lines, line)
	}
	slices.SortStableFunc(groups, func(a, b alike) int { return match.CompareNatural(a.lines[0].Key, b.lines[0].Key) })
	return groups
}

// difference writes a rename with * for the components that stay at either end.
func difference(old, key string) string {
	from, to := strings.Split(Short(old), "/"), strings.Split(Short(key), "/")
	head, tail := 0, 0
	for tail < min(len(from), len(to)) && from[len(from)-1-tail] == to[len(to)-1-tail] {
		tail++
	}
	for head+tail < min(len(from), len(to)) && from[head] == to[head] {
		head++
	}
	starred := func(parts []string) string {
		star := []string{"*"}
		return strings.Join(slices.Concat(star[:min(head, 1)], parts[head:len(parts)-tail], star[:min(tail, 1)]), "/")
	}
	return starred(from) + " -> " + starred(to)
}

func (g alike) row() [2]string {
	first, count := g.lines[0], fold.Count(len(g.lines), "key")
	switch {
	case len(g.lines) == 1:
		return [2]string{first.keys(), first.Detail}
	case g.rename != "":
		return [2]string{g.rename, count}
	}
	keys := make([]string, len(g.lines))
	for i, line := range g.lines {
		keys[i] = line.keys()
	}
	if slices.ContainsFunc(g.lines, func(line Line) bool { return line.Detail != first.Detail }) {
		count += ", the first"
	} else {
		count += ", each"
	}
	return [2]string{fold.Pattern(keys), count + " " + first.Detail}
}
