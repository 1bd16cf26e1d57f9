package conformance

import (
	"embed"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/ptx"
)

//go:embed ptx
var kernels embed.FS

const (
	word = 8
	// guardBytes lie on each side of a buffer's words.
	guardBytes = 256
	guardValue = 0xa5
)

// Launch returns a launch of one thread of the kernel in ptx/NAME.ptx. An argument is a device.Arg,
// a *device.Buffer or a number of fixed size.
func Launch(t testing.TB, name string, args ...any) *device.Launch {
	t.Helper()
	return edited(t, name, strings.NewReplacer(), args...)
}

func edited(t testing.TB, name string, edit *strings.Replacer, args ...any) *device.Launch {
	t.Helper()
	text, err := kernels.ReadFile("ptx/" + name + ".ptx")
	if err != nil {
		t.Fatal(err)
	}
	module, err := ptx.Parse(name+".ptx", edit.Replace(string(text)))
	if err != nil {
		t.Fatal(err)
	}
	l := &device.Launch{Module: module, Entry: module.Function(name), Grid: linear(1), Block: linear(1)}
	for _, arg := range args {
		switch arg := arg.(type) {
		case device.Arg:
			l.Args = append(l.Args, arg)
		case *device.Buffer:
			l.Args = append(l.Args, device.Arg{Bytes: make([]byte, word), Pointers: []device.Pointer{{Buffer: len(l.Buffers), Offset: arg.View.Start}}})
			l.Buffers = append(l.Buffers, arg)
		default:
			bytes, err := binary.Append(nil, binary.LittleEndian, arg)
			if err != nil {
				t.Fatal(err)
			}
			l.Args = append(l.Args, device.Arg{Bytes: bytes})
		}
	}
	return l
}

func linear(x int64) device.Dim3 { return device.Dim3{x, 1, 1} }

// Words returns a buffer of 64-bit values between guard bands.
func Words(role device.Role, values ...uint64) *device.Buffer {
	data := slices.Repeat([]byte{guardValue}, 2*guardBytes+word*len(values))
	for i, value := range values {
		binary.LittleEndian.PutUint64(data[guardBytes+word*i:], value)
	}
	view := device.View{Start: guardBytes, ItemSize: word, Shape: []int64{int64(len(values))}, Strides: []int64{1}}
	return &device.Buffer{Name: "words", Role: role, Data: data, View: view}
}

func output(count int) *device.Buffer {
	return Words(device.Output, slices.Repeat([]uint64{0xbadbadbad}, count)...)
}

// WantWords fails the test unless a buffer has these values, and its guard bands are whole.
func WantWords(t testing.TB, buffer *device.Buffer, want ...uint64) {
	t.Helper()
	if slices.Equal(buffer.Data, Words(buffer.Role, want...).Data) {
		return
	}
	got := make([]uint64, len(want))
	for i := range got {
		got[i] = binary.LittleEndian.Uint64(buffer.Data[guardBytes+word*i:])
	}
	t.Errorf("the buffer or its guard bands differ:\n got %x\nwant %x", got, want)
}

func succeed(t *testing.T, dev device.Device, l *device.Launch) *device.Outcome {
	t.Helper()
	outcome, err := dev.Run(t.Context(), l)
	if err != nil || len(outcome.Findings) > 0 {
		t.Fatalf("got %+v and the error %v, want a clean run", outcome, err)
	}
	return outcome
}

// fail returns the finding of a launch, after showing that the device still works.
func fail(t *testing.T, dev device.Device, l *device.Launch, kind result.Kind) result.Finding {
	t.Helper()
	outcome, err := dev.Run(t.Context(), l)
	if err != nil || !outcome.Failed() || outcome.Findings[0].Kind != kind {
		t.Fatalf("got %+v and the error %v, want a finding of %s", outcome, err, kind)
	}
	stillWorks(t, dev)
	return outcome.Findings[0]
}

func stillWorks(t *testing.T, dev device.Device) {
	t.Helper()
	out := output(1)
	succeed(t, dev, Launch(t, "poke", out))
	WantWords(t, out, 7)
}
