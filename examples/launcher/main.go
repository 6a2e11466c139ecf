// Command launcher starts a training program only if its restore will go right.
//
//	launcher [-head GLOB] CHECKPOINT MODEL COMMAND [ARG...]
//
// The command finds the checkpoint's prefix in $CHECKPOINT, which is empty for a
// fresh start. It must itself initialize what the launcher lets through: a new
// head, and optimizer state.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/tfreconcile/tfreconcile/checkpoint"
	"github.com/tfreconcile/tfreconcile/reconcile"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("launcher: ")
	options := &reconcile.Options{Verify: true}
	flag.Func("head", "let the keys that match `GLOB` be new (repeatable)", func(glob string) error {
		options.Ignore = append(options.Ignore, glob)
		return nil
	})
	if flag.Parse(); flag.NArg() < 3 {
		log.Fatal("usage: launcher [-head GLOB] CHECKPOINT MODEL COMMAND [ARG...]")
	}
	prefix, err := resolve(context.Background(), flag.Arg(0), flag.Arg(1), options)
	if err != nil {
		log.Fatal(err)
	}

	train := exec.Command(flag.Arg(2), flag.Args()[3:]...)
	train.Env = append(os.Environ(), "CHECKPOINT="+prefix)
	train.Stdin, train.Stdout, train.Stderr = os.Stdin, os.Stdout, os.Stderr
	err = train.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	}
	if err != nil {
		log.Fatal(err)
	}
}

// resolve returns the prefix to restore from, or "" for a fresh start.
func resolve(ctx context.Context, checkpointPath, modelPath string, options *reconcile.Options) (string, error) {
	report, err := reconcile.Check(ctx, checkpointPath, modelPath, options)
	if errors.Is(err, checkpoint.ErrNoCheckpoint) {
		log.Print("no checkpoint yet: starting afresh")
		return "", nil
	}
	if err != nil {
		return "", err
	}
	stop := report.Verdict == reconcile.VerdictUnknown
	for _, cause := range report.Causes {
		if cause.Kind == reconcile.CauseHead || cause.Kind == reconcile.CauseTrainingState {
			log.Printf("letting through: %q", cause.Summary)
		} else {
			stop = true
		}
	}
	if stop {
		return "", errors.Join(fmt.Errorf("not starting: %w", reconcile.ErrMismatch), report.WriteText(os.Stderr, nil))
	}
	return report.Checkpoint, nil
}
