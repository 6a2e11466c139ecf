// Package vocab reads vocabulary files and maps their rows onto each other.
package vocab

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 1 << 30

// Open reads the file's tokens, one for each row.
func Open(path string) ([]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxBytes {
		return nil, fmt.Errorf("%s: a vocabulary may have at most %d bytes", path, MaxBytes)
	}
	data, err := io.ReadAll(transform.NewReader(io.LimitReader(file, MaxBytes), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	tokens := Parse(string(data))
	if len(tokens) == 0 {
		return nil, fmt.Errorf("%s: the vocabulary is empty", path)
	}
	return tokens, nil
}

// Parse reads a token from each line. Quotes and counts are taken off only if
// every line has them, since a token may itself be a quote or a number.
func Parse(text string) []string {
	text = strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\r\n")
	if text == "" {
		return nil
	}
	lines := strings.Split(text, "\n")
	for _, strip := range []func(string) (string, bool){withoutCount, withoutQuotes} {
		if !slices.ContainsFunc(lines, func(line string) bool { _, ok := strip(line); return !ok }) {
			for i, line := range lines {
				lines[i], _ = strip(line)
			}
		}
	}
	return lines
}

func withoutCount(line string) (string, bool) {
	line = strings.TrimRight(line, " \t")
	cut := strings.LastIndexAny(line, " \t")
	if cut < 1 {
		return "", false
	}
	_, err := strconv.ParseFloat(line[cut+1:], 64)
	return line[:cut], err == nil
}

func withoutQuotes(line string) (string, bool) {
	line = strings.Trim(line, " \t")
	if len(line) < 2 || line[0] != line[len(line)-1] || line[0] != '\'' && line[0] != '"' {
		return "", false
	}
	return line[1 : len(line)-1], true
}

// Mapping says where each row of a new vocabulary comes from.
type Mapping struct {
	Rows    []int // for each new row, the old row of its token, or -1
	Kept    int   // tokens in both
	InPlace int   // of those, the ones in the same row
	New     int
	Dropped int
}

// Map matches tokens. A token that occurs several times is matched in order.
func Map(before, after []string) Mapping {
	rows := make(map[string][]int, len(before))
	for row, token := range before {
		rows[token] = append(rows[token], row)
	}
	m := Mapping{Rows: make([]int, len(after))}
	for row, token := range after {
		m.Rows[row] = -1
		if old := rows[token]; len(old) > 0 {
			m.Rows[row], rows[token] = old[0], old[1:]
			m.Kept++
		}
		if m.Rows[row] == row {
			m.InPlace++
		}
	}
	m.New, m.Dropped = len(after)-m.Kept, len(before)-m.Kept
	return m
}
