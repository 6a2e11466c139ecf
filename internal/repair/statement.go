package repair

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tfreconcile/tfreconcile/internal/output/advice"
)

// Layout is the user's word on how the values of the wanted keys that match Pattern are laid out.
type Layout struct {
	Pattern, Way string
}

// topic is what a way speaks of. A way is spelled topic:value.
type topic string

const (
	onAxes       topic = "axes"
	onInterleave topic = "interleave"
	onHeads      topic = "heads"
	onGates      topic = "gates"
	onForgetBias topic = "forget-bias"
	onTokens     topic = "tokens"
	onScale      topic = "scale"
	onTrains     topic = "trains"
)

const (
	none     = "none"
	asBefore = "same"
	noLonger = "no"
)

const waysHelp = "write axes:1,0, interleave:AXIS,BLOCKS[,START,SIZE], heads:N, gates:icfo, forget-bias:X, tokens:AXIS,ROW, scale:X, trains:same or trains:no; " +
	"interleave and tokens also take none"

// way spells a statement.
func (t topic) way(values ...any) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = fmt.Sprint(value)
	}
	return string(t) + ":" + strings.Join(words, ",")
}

// statement is a Layout that has been read.
type statement struct {
	Layout
	topic   topic
	numbers []int // nil for none
	amount  float64
	gates   string
	freezes bool
	used    bool
}

func parseStatement(layout Layout) (*statement, error) {
	name, value, _ := strings.Cut(layout.Way, ":")
	s, ok := &statement{Layout: layout, topic: topic(name)}, false
	switch s.topic {
	case onAxes:
		ok = s.parseNumbers(value) && isPermutation(s.numbers, len(s.numbers))
	case onInterleave:
		ok = value == none || s.parseNumbers(value) && (len(s.numbers) == 2 || len(s.numbers) == 4)
	case onTokens:
		ok = value == none || s.parseNumbers(value) && len(s.numbers) == 2
	case onHeads:
		ok = s.parseNumbers(value) && len(s.numbers) == 1 && s.numbers[0] > 0
	case onGates:
		s.gates, ok = value, sameLetters(value, kerasGates[4]) || sameLetters(value, kerasGates[3])
	case onTrains:
		s.freezes, ok = value == noLonger, value == noLonger || value == asBefore
	case onForgetBias, onScale:
		amount, err := strconv.ParseFloat(value, 64)
		s.amount, ok = amount, err == nil && !math.IsNaN(amount) && !math.IsInf(amount, 0)
	}
	if !ok {
		return nil, fmt.Errorf("%s: cannot read %q; %s", advice.Laying(layout.Pattern, layout.Way), layout.Way, waysHelp)
	}
	return s, nil
}

func (s *statement) parseNumbers(list string) bool {
	for word := range strings.SplitSeq(list, ",") {
		number, err := strconv.ParseInt(word, 10, 32)
		if isRow := s.topic == onTokens && len(s.numbers) == 1; err != nil || number < 0 && !isRow {
			return false
		}
		s.numbers = append(s.numbers, int(number))
	}
	return true
}

// statements are those whose patterns match one weight.
type statements []*statement

// on returns the last statement on a topic that fits, or nil. Without a test, any fits.
func (all statements) on(t topic, fits func(*statement) bool) *statement {
	for _, s := range slices.Backward(all) {
		if s.topic == t && (fits == nil || fits(s)) {
			s.used = true
			return s
		}
	}
	return nil
}

// readStatements hands each statement to the weights that it names.
func (d *drafter) readStatements() error {
	for _, layout := range d.allowed.Layouts {
		s, err := parseStatement(layout)
		if err != nil {
			return err
		}
		d.statements = append(d.statements, s)
		chosen, err := d.choose(advice.Layout, []string{layout.Pattern})
		if err != nil {
			return err
		}
		for i, isChosen := range chosen {
			if w := d.weightAt(i); isChosen && w != nil && !slices.Contains(w.stated, s) {
				w.stated = append(w.stated, s)
			}
		}
	}
	return nil
}

// idleStatement is an error, since the user believes that it does something.
func (d *drafter) idleStatement() error {
	for _, s := range d.statements {
		if !s.used {
			return fmt.Errorf("%s: that way fits none of the variables that the pattern matches", advice.Laying(s.Pattern, s.Way))
		}
	}
	return nil
}
