package launch

import (
	"bytes"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/plain"
)

// This file follows the bits that nothing has written from a tensor into its buffer, and back.

func isZero(data []byte) bool { return !slices.ContainsFunc(data, func(b byte) bool { return b != 0 }) }

// storageBits has the undefined bits of a tensor's storage, or is nil if there are none.
func storageBits(t *fixtures.Tensor) []byte {
	if t.Blank() {
		return bytes.Repeat([]byte{0xff}, len(t.Storage))
	}
	return t.UndefinedBits()
}

// findUndefined sets the bits of the buffer that start undefined, other than those of outputs.
func (a *allocation) findUndefined() {
	var bits []byte
	for _, m := range a.members {
		if m.Role == device.Output {
			continue
		}
		if own := storageBits(m.Tensor.Tensor); own != nil {
			bits = append(bits, make([]byte, int(a.size)-len(bits))...)
			m.region.copy(bits, 0, own, a.shift)
		}
	}
	if !isZero(bits) {
		a.undefined = bits
	}
}

// poisonUndefined fills the undefined bits of fresh memory, so that a GPU which uses them gets a wrong result too.
func (a *allocation) poisonUndefined(data []byte, with poison) {
	item := with(len(a.guard))
	for at, bits := range a.undefined {
		data[at] = data[at]&^bits | item[at%len(item)]&bits
	}
}

// mayStayUndefined reports whether an element that started undefined still holds the first poison.
func (a *allocation) mayStayUndefined(data []byte) bool {
	return a.undefined != nil && slices.ContainsFunc(a.members, func(m member) bool {
		return m.Role == device.InOut && m.region.contains(data, firstPoison(m.view.ItemSize))
	})
}

// inferUndefined does for a GPU what the emulator does itself: it defines the elements that were written. Those are
// all but the ones that kept their poison in both launches.
func (a *allocation) inferUndefined(first *device.Buffer, secondRun []byte) {
	poison, other := firstPoison(len(a.guard)), secondPoison(len(a.guard))
	for at := 0; at < len(first.Undefined); at += len(poison) {
		if !bytes.HasPrefix(first.Data[at:], poison) || !bytes.HasPrefix(secondRun[at:], other) {
			clear(first.Undefined[at : at+len(poison)])
		}
	}
}

// storeUndefined tells a tensor that was just stored which bits of its storage are still undefined.
func (a *allocation) storeUndefined(m member, b *device.Buffer) {
	t := m.Tensor.Tensor
	coversAll := m.region.dense() && m.region.end()-m.region.start == int64(len(t.Storage))
	if b.Undefined == nil && coversAll {
		t.MarkFilled()
		return
	}
	bits := storageBits(t)
	if bits == nil {
		return
	}
	after := b.Undefined
	if after == nil {
		after = make([]byte, a.size)
	}
	if m.region.copy(bits, a.shift, after, 0); isZero(bits) {
		bits = nil
	}
	t.MarkUndefined(bits)
}

// Unwritten returns the finding of a tensor that is about to be looked at although launches wrote only a part, or nil.
func Unwritten(t *fixtures.Tensor, name string) *result.Finding {
	if t.Err() != nil || t.UndefinedBits() == nil {
		return nil
	}
	m, bits := member{reference: reference{Tensor: Tensor{Tensor: t, Name: name}}, view: viewOf(t)}, t.UndefinedBits()
	left := m.mark(func(at int64) bool { return !isZero(bits[at : at+int64(m.view.ItemSize)]) })
	if left.count == 0 {
		return nil
	}
	f := left.finding(result.UnwrittenOutput, "never wrote", "output", m)
	f.Details = append(f.Details, plain.Hint("if that is meant, compare a Slice of the elements that were written"))
	return &f
}
