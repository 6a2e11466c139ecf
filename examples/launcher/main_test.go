package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"launcher": main,
		"train":    func() { fmt.Printf("training from [%s]\n", filepath.ToSlash(os.Getenv("CHECKPOINT"))) },
	})
}

func TestLauncher(t *testing.T) {
	cases, err := filepath.Abs("../../testdata/cases")
	require.NoError(t, err)
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		env.Setenv("CASES", cases)
		return nil
	}})
}
