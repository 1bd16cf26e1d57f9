package emu_test

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/ptx"
)

// session is one kernel in a context, as a host program would use it.
type session struct {
	t      *testing.T
	space  *memory.Space
	source *ptx.Module
	module *emu.Module
}

func newSession(t *testing.T, text string) *session {
	s := &session{t: t, space: memory.NewSpace(1 << 20), source: parse(t, text+"}")}
	var err error
	s.module, err = emu.NewContext(emu.Config{}, s.space).LoadModule(s.source)
	s.must(err)
	return s
}

func (s *session) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *session) alloc(name string, values ...float32) uint64 {
	r, err := s.space.Alloc(name, make([]byte, 4*64), false)
	s.must(err)
	r.Undefine(0, 4*64, nil)
	r.Write(0, floatBuffer(name, device.Input, values).Data)
	return r.Address
}

func (s *session) read(address uint64, count int) ([]float32, *memory.Undefined) {
	r := s.space.Find(address)
	var first *memory.Undefined
	r.EachUndefined(0, int64(4*count), func(u memory.Undefined, _ int) { first = cmp.Or(first, &u) })
	return floatsOf(r.Bytes(0, int64(4*count))), first
}

func (s *session) launch(threads int64, x, y uint64) (*device.Outcome, error) {
	return s.module.Launch(s.t.Context(), &device.Launch{
		Module: s.source, Entry: s.source.Entries()[0], Grid: device.Dim3{1, 1, 1}, Block: device.Dim3{threads, 1, 1},
		Args:      []device.Arg{{Bytes: binary.LittleEndian.AppendUint64(nil, x)}, {Bytes: binary.LittleEndian.AppendUint64(nil, y)}},
		Emulation: device.Emulation{MaxWork: 1e5},
	})
}

func (s *session) findings(threads int64, x, y uint64) []result.Finding {
	outcome, err := s.launch(threads, x, y)
	s.must(err)
	return outcome.Findings
}

func TestUndefinedBytesLastFromLaunchToLaunch(t *testing.T) {
	s := newSession(t, prologue+copyBody)
	a, b, c := s.alloc("a", 1, 2), s.alloc("b"), s.alloc("c")
	if findings := append(s.findings(3, a, b), s.findings(3, b, c)...); len(findings) != 0 {
		t.Fatal(findings)
	}
	if values, undefined := s.read(c, 2); undefined != nil || !slices.Equal(values, []float32{1, 2}) {
		t.Errorf("got %v and %+v", values, undefined)
	}
	_, undefined := s.read(c, 4)
	if f := undefined.Origin.Finding("is copied"); undefined.Offset != 8 || !strings.HasPrefix(f.Message, "reads byte 8 of a before") {
		t.Errorf("got %+v from %v", undefined, f)
	}
	s.must(s.space.Write(c+8, make([]byte, 4)))
	if _, undefined := s.read(c, 4); undefined.Offset != 12 || undefined.Origin != nil {
		t.Errorf("got %+v", undefined)
	}
}

func TestAllocationsKeepTheirBoundsAndAreNotReused(t *testing.T) {
	s := newSession(t, prologue+copyBody)
	a, b := s.alloc("a", make([]float32, 64)...), s.alloc("b")
	if findings := s.findings(64, a, b+4); len(findings) != 1 || !strings.Contains(findings[0].Message, "4 bytes past the end of b") {
		t.Errorf("got %v", findings)
	}
	s.space.Free(s.space.Find(a))
	if findings := s.findings(1, a, s.alloc("c")); len(findings) != 1 || !strings.Contains(findings[0].Message, "of a, which has been freed") {
		t.Errorf("got %v", findings)
	}
	for want, err := range map[string]error{
		"lies in no allocation":    s.space.Write(0x1000, []byte{0}),
		"has been freed":           s.space.Write(a, []byte{0}),
		"1 byte past the end of b": s.space.Write(b, make([]byte, 257)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAModulesVariablesLastAndAnUnfinishedLaunchChangesNothing(t *testing.T) {
	text := strings.Replace(prologue, ".entry", ".global .f32 total = 10.0; .entry", 1)
	s := newSession(t, text+`ld.global.f32 %f0, [%rd1]; red.global.add.f32 [total], %f0;
		setp.lt.f32 %p0, %f0, 0.0; again: add.s64 %rd0, %rd0, 1; setp.ne.and.s64 %p0, %rd0, 0, %p0; @%p0 bra again;`)
	x := s.alloc("x", 1, -1)
	s.findings(3, x, 0)
	if _, err := s.launch(1, x+4, 0); !errors.Is(err, device.ErrWorkLimit) {
		t.Fatalf("got %v", err)
	}
	s.findings(2, x, 0)
	total, err := s.module.Address(s.source.Variables[1])
	s.must(err)
	if values, _ := s.read(total, 1); values[0] != 15 {
		t.Errorf("got %v", values)
	}
}

func TestALaunchMayTouchOnlySoMuch(t *testing.T) {
	s := newSession(t, prologue+copyBody)
	x, y := s.alloc("x", 1), s.alloc("y", 2)
	s.space.MostTouched = device.PageSize
	if _, err := s.launch(1, x, y); !errors.Is(err, memory.ErrTouchedTooMuch) {
		t.Errorf("got %v", err)
	}
	s.findings(1, x, x)
}
