package checkpoint

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"syscall"
)

const (
	// writebackStep is how much is written before the disk is told to start on it.
	writebackStep = 8 << 20
	// maxUnwritten bounds how far the disk may fall behind, and with it the
	// final sync, which nothing can cancel.
	maxUnwritten = 64 << 20
)

// stagedFile is a new file that the disk writes while the next bytes are read.
type stagedFile struct {
	out      *output
	file     *os.File
	buffered *bufio.Writer
	size     int64 // with what is buffered
	written  int64
	started  int64 // how much the disk has been told of
}

func (o *output) create(name string) (*stagedFile, error) {
	f := &stagedFile{out: o}
	err := o.step("create", func() (err error) {
		f.file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		return err
	})
	if err != nil {
		return nil, f.failure(err)
	}
	// Half a buffer, so that the full ones of a large tensor pass straight through.
	f.buffered = bufio.NewWriterSize(writerFunc(f.writeThrough), bufferSize/2)
	return f, nil
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func (f *stagedFile) Write(data []byte) (int, error) {
	n, err := f.buffered.Write(data)
	f.size += int64(n)
	return n, f.failure(err)
}

func (f *stagedFile) writeThrough(data []byte) (n int, err error) {
	if err := f.out.before("write"); err != nil {
		return 0, err
	}
	n, err = f.file.Write(data)
	f.written += int64(n)
	// Whole steps only: writing to a page that is on its way to the disk would wait.
	for ; err == nil && f.written-f.started >= writebackStep; f.started += writebackStep {
		err = writeBack(f.file, f.started)
	}
	return n, err
}

// finish makes the file durable, and closes it.
func (f *stagedFile) finish() error {
	err := f.buffered.Flush()
	if err == nil {
		err = f.out.step("sync", f.file.Sync)
	}
	return f.failure(errors.Join(err, f.file.Close()))
}

// abandon closes the file, if finish has not.
func (f *stagedFile) abandon() {
	f.file.Close()
}

// failure names the output, in place of a staged file that will soon be gone.
func (f *stagedFile) failure(err error) error {
	if err == nil {
		return nil
	}
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = onPath.Err
	}
	return fmt.Errorf("cannot write %s: %w", f.out.prefix, err)
}

// syncFolder makes renames durable, where the system has a way to.
func syncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	if err = f.Sync(); errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}
