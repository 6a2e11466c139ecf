package graphfile

import (
	"bytes"

	"google.golang.org/protobuf/encoding/protowire"
)

// binaryRoot returns the message that a binary file with this start holds, or
// nil. That bytes parse proves little, so it looks for names where they belong.
func binaryRoot(head []byte) *message {
	models := head
	if len(head) > 2 && head[0] == 0x08 { // saved_model_schema_version
		models = head[2:]
	}
	switch meta, _ := leading(models, 2); {
	case isGraph(head):
		return schema().graph
	case isMetaGraph(head):
		return schema().metaGraph
	case isMetaGraph(meta):
		return schema().savedModel
	}
	return nil
}

// leading splits off b's first field if it is length-delimited and has this
// number. The value may be cut short.
func leading(b []byte, want protowire.Number) (value, rest []byte) {
	num, typ, size, n := consumeHeader(b)
	if n < 0 || num != want || typ != protowire.BytesType {
		return nil, b
	}
	end := n + int(min(size, uint64(len(b)-n)))
	return b[n:end], b[end:]
}

// descend follows first fields with these numbers.
func descend(b []byte, path ...protowire.Number) []byte {
	for _, num := range path {
		b, _ = leading(b, num)
	}
	return b
}

func isGraph(b []byte) bool {
	node, _ := leading(b, 1)
	name, afterName := leading(node, 1)
	if isWord(name) && isWord(descend(afterName, 2)) {
		return true
	}
	library, afterLibrary := leading(b, 2)
	if isWord(descend(library, 1, 1, 1)) {
		_, afterName := leading(descend(library, 1, 1), 1)
		return !isWord(descend(afterName, 2)) // a function's signature, not a node
	}
	versions, afterVersions := leading(afterLibrary, 4)
	return len(library) == 0 && len(afterVersions) == 0 && len(versions) > 1 && versions[0] == 0x08
}

func isMetaGraph(b []byte) bool {
	info, afterInfo := leading(b, 1)
	_, afterVersion := leading(info, 1)
	return isWord(descend(afterVersion, 2, 1, 1)) || isGraph(descend(afterInfo, 2))
}

func isWord(b []byte) bool {
	return len(b) > 0 && !bytes.ContainsFunc(b, func(r rune) bool { return r <= ' ' })
}
