package match

// This file lowers the confidence of alignments that have a rival explanation.

// doubtLoneNumber doubts fc8 for fc9 when nothing else moved: people give a new
// doubtRivalStory doubts an alignment with resized layers if inserting and
// doubtBrokenTwins doubts the stretch in which equal layers are paired with
// doubtRescaledShift doubts an alignment with gaps if the first layer's width
// outputs returns the last size of a layer's first variable.
func outputs(layer *node) int64 {
	for leaf := range layer.freeLeaves() {
		if shape := leaf.variable.Shape; len(shape) > 0 {
			return shape[len(shape)-1]
		}
	}
	return 0
}

// doubtSmallGain doubts a shift between equally long families that saves hardly
