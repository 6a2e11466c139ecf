package graphdef

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfreconcile/tfreconcile/internal/store"
)

func TestShedGraphIsReadAgainOnDemand(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.meta")
	require.NoError(t, os.WriteFile(path, fixture(t, "initializers.meta"), 0o600))
	whole, err := Open(t.Context(), store.Store{}, path, Options{})
	require.NoError(t, err)
	light, stale := whole.shed(Options{}), whole.shed(Options{})
	key := whole.Wants[0].Key

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = light.Flow(ended)
	assert.ErrorIs(t, err, context.Canceled)

	assert.Equal(t, whole.OpNames(), light.OpNames())
	assert.Equal(t, initialValues(t, whole, key, 1, 8), initialValues(t, light, key, 1, 8))
	node, err := light.Node(t.Context(), "save/restore_all")
	require.NoError(t, err)
	assert.NotNil(t, node)

	require.NoError(t, os.Truncate(path, 10))
	_, err = stale.Initializer(key, 1)
	assert.ErrorIs(t, err, store.ErrChanged)
	_, err = stale.MomentumRates(t.Context())
	assert.ErrorIs(t, err, store.ErrChanged)
	_, err = stale.Node(t.Context(), "save/restore_all")
	assert.ErrorIs(t, err, store.ErrChanged)
}
