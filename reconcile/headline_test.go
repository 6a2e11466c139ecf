package reconcile

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHeadlineTellsOptimizerStateFromLayers(t *testing.T) {
	slot := Variable{Status: StatusOK, Cause: new(int), Sources: []string{"a"}, Reads: "b", Confidence: ConfidenceHigh, State: true}
	r := &Report{Checkpoint: "ckpt", Causes: []Cause{{Kind: CauseNumbering}}, Variables: []Variable{slot, slot}}
	assert.Equal(t, "2 of 2 variables get the wrong optimizer state from ckpt", r.problems())
	r.Variables[0].State = false
	assert.Equal(t, "2 of 2 variables get another layer's values from ckpt", r.problems())
}
