package advice

import (
	"strconv"
	"strings"
)

// The placeholders: words in a suggested command that the user has to replace.
const (
	ModelFile       = "MODEL"
	FreshCheckpoint = "FRESH_CHECKPOINT"
	OldVocabFile    = "OLD_VOCAB"
	NewVocabFile    = "NEW_VOCAB"
	Confidence      = "CONFIDENCE"
	Strategy        = "STRATEGY"
	LayoutWay       = "WAY"
)

// The words that stand for a value in other advice.
const (
	Glob             = "GLOB"
	SavedGraphFile   = "FILE"
	MapPlace         = "START,SIZE"
	BlockCount       = "BLOCKS"
	HeadCount        = "HEADS"
	MinusRate        = "-LEARNING_RATE"
	MinusInverseRate = "-ONE_OVER_LEARNING_RATE"
)

var meanings = map[string]string{
	ModelFile:       "the model, saved as a file",
	FreshCheckpoint: "a checkpoint of the new model, saved right after it is built and initialized; it supplies the values that the old one lacks",
	OldVocabFile:    "the vocabulary file that the checkpoint was trained with",
	NewVocabFile:    "the vocabulary file that the model uses now",
	Confidence:      "medium if the sources, which are guessed from their order, are right; to see them, run the command without " + Accept.String(),
	Strategy:        "mod if the table is looked up by TensorFlow 1's embedding_lookup with its default, div if each shard holds a run of tokens",
	LayoutWay:       "how these values are laid out, which no file shows; run the command without it, and it lists the choices",
}

// Sized tells apart the placeholders of several vocabularies by their numbers of tokens.
func Sized(placeholder string, tokens int64) string {
	return placeholder + "_" + strconv.FormatInt(tokens, 10)
}

// Meaning says what to put in place of a word. It is empty if the word is no placeholder.
func Meaning(word string) string {
	for _, placeholder := range []string{OldVocabFile, NewVocabFile} {
		size, found := strings.CutPrefix(word, placeholder+"_")
		if _, err := strconv.ParseUint(size, 10, 63); found && err == nil {
			return meanings[placeholder] + " (" + size + " tokens)"
		}
	}
	return meanings[word]
}
