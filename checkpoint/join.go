package checkpoint

import (
	"errors"
	"io"

	"github.com/tfreconcile/tfreconcile/internal/fault"
)

// window places one slice in its tensor. It counts in units, which are bytes or
// elements. Both are row-major, so the slice's units keep their order, and any
// range of the tensor meets one range of the slice.
type window struct {
	dims       []span // outermost first; the innermost is one unbroken run
	first, end int64  // the range of the tensor that the slice lies in
}

type span struct {
	start, length int64
	stride, held  int64 // units of the tensor, and of the slice, in one step
}

// newWindow takes a slice that has elements, of width units each.
func newWindow(slice Slice, full Shape, width int64) window {
	dims := make([]span, len(full)+1)
	last := len(full)
	dims[last] = span{length: width, stride: 1, held: 1}
	stride, held := width, width
	for i := len(full) - 1; i >= 0; i-- {
		start, length := slice[i].Start, slice[i].end(full[i])-slice[i].Start
		dims[i] = span{start, length, stride, held}
		if held == stride { // whole inside, so this dimension is one run
			dims[i], last = span{start * stride, length * stride, 1, 1}, i
		}
		stride, held = stride*full[i], held*length
	}
	w := window{dims: dims[:last+1]}
	w.first, w.end = w.position(0), w.position(held-1)+1
	return w
}

// position returns where the slice's nth unit lies in the tensor.
func (w window) position(n int64) (at int64) {
	for _, d := range w.dims {
		at += (d.start + n/d.held) * d.stride
		n %= d.held
	}
	return at
}

// before returns how many of the slice's units lie before a place in the tensor.
func (w window) before(at int64) (n int64) {
	for _, d := range w.dims {
		step := at/d.stride - d.start
		if step < 0 || step >= d.length {
			return n + min(max(step, 0), d.length)*d.held
		}
		n, at = n+step*d.held, at%d.stride
	}
	return n
}

// joined reads a tensor from slices that cover it. Reading it from start to end
// reads each slice from start to end.
type joined struct {
	windows []window
	slices  []io.ReaderAt
}

// ReadAt takes a range inside the tensor.
func (j *joined) ReadAt(data []byte, offset int64) (int, error) {
	end := offset + int64(len(data))
	var scratch []byte
	for i, w := range j.windows {
		if w.end <= offset || w.first >= end {
			continue
		}
		from, to := w.before(offset), w.before(end)
		if from == to {
			continue
		}
		run := w.dims[len(w.dims)-1].length
		if from/run == (to-1)/run {
			if err := readFullAt(j.slices[i], data[w.position(from)-offset:][:to-from], from); err != nil {
				return 0, err
			}
			continue
		}
		if int64(len(scratch)) < to-from {
			scratch = make([]byte, to-from)
		}
		if err := readFullAt(j.slices[i], scratch[:to-from], from); err != nil {
			return 0, err
		}
		for n := from; n < to; {
			size := min(run-n%run, to-n)
			copy(data[w.position(n)-offset:], scratch[n-from:][:size])
			n += size
		}
	}
	return len(data), nil
}

// readFullAt keeps an error that comes with the last byte, as a checksum's does.
func readFullAt(source io.ReaderAt, data []byte, offset int64) error {
	n, err := source.ReadAt(data, offset)
	if !errors.Is(err, io.EOF) {
		return err
	}
	if n < len(data) {
		return fault.Errorf(ErrCorrupt, "the file shrank while it was read")
	}
	return nil
}
