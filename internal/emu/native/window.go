package native

import (
	"math"

	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

// Window is memory in which a load or a store needs no check but that of its bounds and of what is undefined.
// The interpreter opens it on the region that the step last used. The zero value is closed.
type Window struct {
	page *memory.Page
	// trace takes the accesses, unless it is nil.
	trace *race.Trace
	// low and high are the halves of the lowest base register that it serves, which is then at byte first of the page.
	low, high uint32
	first     uint32
	// last is how much higher the base may be. Up to lastNear a whole vector can be read there.
	last     uint32
	lastNear int32
	// A thread's part of a local variable has stride bytes, and the warp's page is Frame.Locals[local].
	stride, local uint32
}

const mostParts = 4

func hasWindow(s *program.Step) bool {
	if s.Op != program.Load && s.Op != program.Store {
		return false
	}
	a := s.Access
	return !a.Strong && a.Size/a.PartSize <= mostParts && (s.Op == program.Load || a.Space != ptx.Global)
}

// Open makes it serve a region that is dense and one page, in which the base register of a lane reached an offset.
func (w *Window) Open(a *program.Access, base uint64, r *memory.Region, page *memory.Page, offset int64, trace *race.Trace) {
	size := int64(a.Size)
	readable := int64(len(page.Data))
	if r.Space == ptx.Shared || r.Space == ptx.Local {
		readable = r.End + memory.Slack
	}
	// The low half of the base must not wrap, nor an offset need more than 31 bits.
	low := int64(uint32(base))
	before := min(offset-r.Start, low) &^ (size - 1)
	end := min(r.End, readable-int64(4-a.PartSize), math.MaxInt32/2, offset+size+math.MaxUint32-low)
	first := offset - before
	if offset+size > end || r.Space == ptx.Local && r.End%int64(a.PartSize) != 0 {
		*w = Window{}
		return
	}
	*w = Window{
		page: page, trace: trace, low: uint32(low - before), high: uint32(base >> 32), first: uint32(first),
		last: uint32(end - size - first), lastNear: int32(min(readable, math.MaxInt32) - size - partBytes - first),
	}
	if r.Space == ptx.Local {
		index, _ := memory.SplitLocal(uint32(base + uint64(a.Offset)))
		w.stride, w.local = uint32(r.End), uint32(index)
	}
}
