package paste

import (
	"bytes"

	"golang.org/x/text/transform"
)

const (
	escape = 0x1b
	// maxControl is the longest escape sequence, or run of carriage returns,
	// that is taken as one.
	maxControl = 64
)

// controls drops terminal escapes and turns every line ending into "\n".
type controls struct{ transform.NopResetter }

func (controls) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		rest := src[read:]
		plain := indexControl(rest)
		copied := copy(dst[written:], rest[:plain])
		written, read = written+copied, read+copied
		if copied == len(rest) {
			break
		}
		if written == len(dst) {
			return written, read, transform.ErrShortDst
		}
		rest = rest[plain:min(len(rest), plain+maxControl)]
		size, replacement := control(rest)
		if size == len(rest) && size < maxControl && !atEOF {
			return written, read, transform.ErrShortSrc
		}
		written, read = written+copy(dst[written:], replacement), read+size
	}
	return written, read, nil
}

// indexControl returns the length of the text before the first control.
func indexControl(text []byte) int {
	// Searching in windows keeps a far control of one kind from being sought
	// again after every near one of the other.
	const window = 256
	for start := 0; start < len(text); start += window {
		part := text[start:min(len(text), start+window)]
		at := bytes.IndexByte(part, '\r')
		if at >= 0 {
			part = part[:at]
		}
		if earlier := bytes.IndexByte(part, escape); earlier >= 0 {
			at = earlier
		}
		if at >= 0 {
			return start + at
		}
	}
	return len(text)
}

// control measures the control that text starts with, and says what replaces it.
func control(text []byte) (size int, replacement string) {
	if text[0] == '\r' {
		size = span(text, 0, '\r', '\r')
		if size < len(text) && text[size] == '\n' {
			size++
		}
		return size, "\n"
	}
	size = 1
	if size < len(text) && text[size] == '[' {
		size = span(text, size+1, '0', '?')
	}
	size = span(text, size, ' ', '/')
	if size < len(text) && text[size] >= '0' && text[size] <= '~' {
		size++
	}
	return size, ""
}

// span returns the end of the run of bytes in [low, high] that starts at from.
func span(text []byte, from int, low, high byte) int {
	for from < len(text) && text[from] >= low && text[from] <= high {
		from++
	}
	return from
}
