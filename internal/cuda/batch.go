package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/kspec-go/kspec/internal/cuda/wire"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/ptx"
)

// batch is subjects in the worker's terms, with their buffers laid out for a window of the shared memory.
type batch struct {
	subjects []Subject
	encoded  []wire.Subject
	buffers  []*device.Buffer
	spans    []wire.Span
	size     int64
	timeout  time.Duration
	prints   bool
}

func newBatch(info device.Info, subjects []Subject) (*batch, error) {
	b := &batch{subjects: subjects}
	for i, subject := range subjects {
		if (len(subject.Launches) > 0) == (subject.CopyBytes > 0) {
			return nil, errors.New("a subject needs either launches or a number of bytes to copy")
		}
		encoded := wire.Subject{CopyBytes: subject.CopyBytes}
		for _, launch := range subject.Launches {
			if err := admit(info, launch); err != nil {
				return nil, blaming(i, err)
			}
			encoded.Launches = append(encoded.Launches, b.encode(launch))
			for _, buffer := range launch.Buffers {
				if buffer.Role == device.InOut || buffer.Role == device.Scratch {
					encoded.Restored = append(encoded.Restored, b.place(buffer))
				}
			}
			b.prints = b.prints || strings.Contains(launch.Module.Text, "vprintf")
			b.timeout = max(b.timeout, cmp.Or(launch.Timeout, device.DefaultTimeout))
		}
		b.encoded = append(b.encoded, encoded)
	}
	b.timeout = cmp.Or(b.timeout, device.DefaultTimeout)
	return b, nil
}

// admit keeps from the worker what the hardware would refuse, and arguments that the driver would read past.
func admit(info device.Info, l *device.Launch) error {
	if len(l.Symbols) > 0 {
		return &device.UnsupportedError{What: "values for a kernel's variables, which only the emulator sets"}
	}
	if finding := device.Refusal(info, l); finding != nil {
		return &FaultError{Finding: *finding}
	}
	if len(l.Args) != len(l.Entry.Params) {
		return fmt.Errorf("%s has %d parameters, but the launch has %d arguments", l.Entry.Name, len(l.Entry.Params), len(l.Args))
	}
	for i, arg := range l.Args {
		if size := l.Entry.Params[i].Size; int64(len(arg.Bytes)) != size {
			return fmt.Errorf("parameter %d of %s has %d bytes, but its argument has %d", i, l.Entry.Name, size, len(arg.Bytes))
		}
		if !fit(arg.Pointers, arg.Bytes, l) {
			return fmt.Errorf("argument %d of %s has a pointer outside its bytes, or to no buffer", i, l.Entry.Name)
		}
	}
	if slices.ContainsFunc(l.Buffers, func(b *device.Buffer) bool { return !fit(b.Pointers, b.Data, l) }) {
		return fmt.Errorf("a buffer of %s has a pointer outside its bytes, or to no buffer", l.Entry.Name)
	}
	if slices.ContainsFunc(l.Buffers, func(b *device.Buffer) bool { return b.Sparse != nil }) {
		return &device.UnsupportedError{What: "a tensor that is computed on demand, on a GPU"}
	}
	return nil
}

func (b *batch) encode(l *device.Launch) wire.Launch {
	encoded := wire.Launch{
		PTX: ascii(l.Module.Text), Entry: l.Entry.Name, Grid: l.Grid, Block: l.Block, Shared: l.Shared, Cooperative: l.Cooperative,
		HasGlobals: slices.ContainsFunc(l.Module.VariablesOf(l.Entry), mayChange),
	}
	if l.Module.IsMachineCode {
		encoded.PTX, encoded.HasGlobals = l.Module.Text, strings.Contains(l.Module.Text, ".nv.global")
	}
	if cluster := l.ClusterDim(); cluster.Count() > 1 || l.Entry.ExplicitCluster {
		encoded.Cluster = cluster
	}
	places := make([]int, len(l.Buffers))
	for i, buffer := range l.Buffers {
		places[i] = b.place(buffer)
	}
	for i, buffer := range l.Buffers {
		b.spans[places[i]].Pointers = encodePointers(buffer.Pointers, places)
	}
	for _, arg := range l.Args {
		encoded.Args = append(encoded.Args, wire.Arg{Bytes: arg.Bytes, Pointers: encodePointers(arg.Pointers, places)})
	}
	return encoded
}

// mayChange reports whether a variable outlives a launch, and is no table of CUDA's mathematical library.
func mayChange(v *ptx.Variable) bool {
	return v.Space == ptx.Global && !strings.HasPrefix(v.Name, "__cudart_")
}

// ascii blanks what the driver refuses even in a comment or a file's name, such as a byte-order mark.
func ascii(text string) string {
	var all byte
	for i := range len(text) {
		all |= text[i]
	}
	if all <= unicode.MaxASCII {
		return text
	}
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return ' '
		}
		return r
	}, text)
}

// place returns a buffer's number in the batch. Launches that share a buffer share its memory on the GPU.
func (b *batch) place(buffer *device.Buffer) int {
	if i := slices.Index(b.buffers, buffer); i >= 0 {
		return i
	}
	b.buffers, b.spans = append(b.buffers, buffer), append(b.spans, wire.Span{Offset: b.size, Size: buffer.Size()})
	b.size += (buffer.Size() + device.PageSize - 1) / device.PageSize * device.PageSize
	return len(b.buffers) - 1
}

// substitute returns a batch in which only the buffers of a subject's one launch move, to and from others of their sizes.
func (b *batch) substitute(subject int, buffers []*device.Buffer) (*batch, error) {
	launches := b.subjects[subject].Launches
	sameSize := func(a, b *device.Buffer) bool { return a.Size() == b.Size() }
	if len(launches) != 1 || !slices.EqualFunc(launches[0].Buffers, buffers, sameSize) {
		return nil, errors.New("the launch differs from the one that was timed")
	}
	other := *b
	other.buffers, other.spans = make([]*device.Buffer, len(b.buffers)), make([]wire.Span, len(b.spans))
	for i, buffer := range launches[0].Buffers {
		place := slices.Index(b.buffers, buffer)
		other.buffers[place], other.spans[place] = buffers[i], b.spans[place]
	}
	return &other, nil
}

// request has the places of the buffers in a window.
func (b *batch) request(verb wire.Verb, session int, w *window) *wire.Request {
	spans := slices.Clone(b.spans)
	for i := range spans {
		spans[i].Offset += w.offset
	}
	return &wire.Request{Verb: verb, Session: session, Buffers: spans, Subjects: b.encoded}
}

// blame is the launch that stands for a subject in findings, or nil for a copy.
func (b *batch) blame(subject int) *device.Launch {
	if launches := b.subjects[subject].Launches; len(launches) > 0 {
		return launches[0]
	}
	return nil
}

func (b *batch) write(w *window) { b.each(w, func(own, shared []byte) { copy(shared, own) }) }

func (b *batch) read(w *window) { b.each(w, func(own, shared []byte) { copy(own, shared) }) }

func (b *batch) each(w *window, move func(own, shared []byte)) {
	for i, buffer := range b.buffers {
		if buffer != nil {
			move(buffer.Data, w.bytes[b.spans[i].Offset:])
		}
	}
}
