package emu

import (
	"errors"
	"fmt"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/ptx"
)

// span is neighbouring lanes whose accesses lie in one page, stride bytes apart.
type span struct {
	lane, lanes int
	// stride is the size of the access, or 0 if the lanes have one address. In local memory that is a place of each lane's own.
	stride int
	region *memory.Region
	page   *memory.Page
	// offset is from the start of the region, and at from the start of the page.
	offset int64
	at     int
}

func (at *span) mask() uint32 { return simd.LaneRange(at.lane, at.lanes) }

// bytes is how many its lanes cover, if each has size.
func (at *span) bytes(size int) int { return (at.lanes-1)*at.stride + size }

// nth is the span of its i-th lane alone.
func (at *span) nth(i int) span {
	one := *at
	one.lane, one.lanes, one.at = at.lane+i, 1, at.at+i*at.stride
	if at.region.Space != ptx.Local {
		one.offset += int64(i * at.stride)
	}
	return one
}

// resolve finds the memory at the address of the span's first lane, and cuts the span to the lanes that lie
// in the same page and in bounds. It locks the page if workers share it; the worker's unlock must follow.
func (u *memoryUnit) resolve(s *program.Step, a *program.Access, address uint64, size int, at *span) {
	r, offset := u.locate(s, a, address, at.lane)
	wanted := size
	if at.stride != 0 {
		wanted *= at.lanes
	}
	room := int(r.Room(offset, int64(wanted)))
	if room < size || address&uint64(a.Size-1) != 0 {
		u.reportStray(s, a, at.lane, r, offset, size)
		u.bounce(s, a, address, size, at)
		return
	}
	if room < wanted {
		at.lanes = room / size
	}
	at.region, at.offset = r, offset
	at.page, at.at = r.Whole(), int(offset)
	switch {
	case at.page == nil:
		if at.page = u.frozenPage(s, r); at.page == nil {
			u.openPage(a, size, at)
		} else {
			u.warp.worker.readsOf(r, a.Site).footprint.Add(uint64(offset), uint64(at.bytes(size)))
		}
	case r.Space == ptx.Local:
		if at.stride != 0 {
			at.lanes = 1
		}
		at.stride = int(r.End)
		at.at += at.lane * at.stride
	}
}

// resolveNext is resolve for each span of a load or a store. Base is the base register of the span before, and becomes
// that of this one. Scattered lanes mostly stay in one page, which then stays locked.
func (u *memoryUnit) resolveNext(step int, at *span, base *uint64, isFirst bool) {
	w := u.warp
	s, before := &w.program.Steps[step], *base
	*base = w.registers.get(s.Sources[0], at.lane)
	if !isFirst && u.moveWithinPage(at, int64(*base-before), s.Access.Size) {
		return
	}
	w.worker.unlock()
	u.resolve(s, s.Access, *base+uint64(s.Access.Offset), s.Access.Size, at)
	if isFirst {
		w.machine.openWindow(step, *base, at)
	}
}

// moveWithinPage moves a span by so many bytes, if it is then aligned and in bounds, and resolve would do no more.
func (u *memoryUnit) moveWithinPage(at *span, by int64, size int) bool {
	r, l, bytes := at.region, u.warp.worker.launch, int64(at.bytes(size))
	isPlain := r.CanRace() && r.IsDense() && !l.config.Portable && (r.Space != ptx.Shared || l.grid.clusterSize == 1)
	inPage := by >= -int64(at.at) && by <= int64(len(at.page.Data)-at.at)-bytes
	if !isPlain || !inPage || by&int64(size-1) != 0 || at.offset+by < r.Start || at.offset+by+bytes > r.End {
		return false
	}
	at.offset, at.at = at.offset+by, at.at+int(by)
	return true
}

// resolveLane is resolve for one lane of a step whose address is its first source.
func (u *memoryUnit) resolveLane(s *program.Step, lane int, at *span) {
	a := s.Access
	at.lane, at.lanes, at.stride = lane, 1, 0
	u.resolve(s, a, u.warp.registers.get(s.Sources[0], lane)+uint64(a.Offset), a.Size, at)
}

func (u *memoryUnit) claimPage(r *memory.Region, index int64, use memory.PageUse) *memory.Page {
	page, err := r.Page(index)
	if errors.Is(err, memory.ErrFrozen) {
		u.warp.worker.launch.kernel.thawing.Store(r.FrozenBy(), true)
		u.warp.worker.restart(err)
	}
	if err != nil {
		panic(halt{err})
	}
	if !page.Claim(use) {
		u.warp.worker.restart(errSumsSeen)
	}
	return page
}

func (u *memoryUnit) openPage(a *program.Access, size int, at *span) {
	w, l := u.warp, u.warp.worker.launch
	page := u.claimPage(at.region, at.offset/device.PageSize, memory.Checked)
	at.page, at.at = page, int(at.offset%device.PageSize)
	if at.at+at.lanes*at.stride > device.PageSize {
		at.lanes = (device.PageSize - at.at) / size
	}
	if at.region.ReadOnly {
		return
	}
	if a.Strong {
		// No block can wait for an atomic whose result is unused.
		accumulates := a.Reads && a.Writes && !a.Observes
		w.worker.accumulates = w.worker.accumulates || accumulates && at.region.IsResult()
		if l.grid.sample != nil && !accumulates {
			panic(halt{device.ErrNoSample})
		}
		w.block.cluster.communicates = true
	}
	if a.Strong || a.Volatile && a.Writes && l.program.Communicates {
		w.worker.communicate(a)
	}
	if w.attempt.scheduler.hasRecruited.Load() {
		w.worker.locked = page
		page.Lock.Lock()
	}
}

func spaceOf(a *program.Access, address uint64) ptx.Space {
	switch {
	case a.Space != ptx.Generic:
		return a.Space
	case address>>32 == memory.SharedWindow:
		return ptx.Shared
	case address>>32 == memory.LocalWindow:
		return ptx.Local
	}
	return ptx.Global
}

// locate finds the region that an address is meant for.
func (u *memoryUnit) locate(s *program.Step, a *program.Access, address uint64, lane int) (*memory.Region, int64) {
	switch spaceOf(a, address) {
	case ptx.Shared:
		// A multicast sends what derives from a variable of its own block to others.
		if a.Shared == 0 || s.Op == program.BulkCopy && s.Bulk.Multicast {
			return u.locateShared(s, a, address, lane)
		}
		r := u.warp.block.shared[a.Shared-1]
		return r, int64(int32(address - r.Address))
	case ptx.Local:
		if index, offset := memory.SplitLocal(uint32(address)); index >= 0 && index < len(u.locals) {
			return u.locals[index], offset
		}
	default:
		if r := u.space.Find(address); r != nil {
			return r, int64(address - r.Address)
		}
	}
	u.reportWild(s, a, address, lane)
	return nil, 0
}

func (u *memoryUnit) locateShared(s *program.Step, a *program.Access, address uint64, lane int) (*memory.Region, int64) {
	b := u.warp.block
	rank, within := memory.SplitShared(uint32(address))
	index := u.warp.program.Shared.Nearest(within)
	offset := int64(within) - int64(b.shared[index].Address)
	nearNoVariable := index == program.ReservedShared && !b.shared[index].Holds(offset, 1)
	if nearNoVariable || rank > 0 && len(b.cluster.blocks) == 1 {
		u.reportWild(s, a, address, lane)
	}
	if rank >= 0 {
		b = b.cluster.peer(u.warp, s, lane, rank)
	}
	return b.shared[index], offset
}

func (u *memoryUnit) reportWild(s *program.Step, a *program.Access, address uint64, lane int) {
	const nearNull = 1 << 32
	where := fmt.Sprintf("the %v address %#x, which lies in no tensor or variable", a.Space, address)
	if address < nearNull && a.MayBeGlobal() {
		where = fmt.Sprintf("the address %#x, through a pointer that is null or was cut to 32 bits", address)
	}
	u.warp.log.fatal(u.warp.finding(result.OutOfBounds, s, lane, "%s %s", a.Site.Verb(), where))
}

// reportStray is for an access that is out of bounds or misaligned. It returns only if that is tolerated.
func (u *memoryUnit) reportStray(s *program.Step, a *program.Access, lane int, r *memory.Region, offset int64, size int) {
	w, verb := u.warp, a.Site.Verb()
	kind := result.Misaligned
	if !r.Holds(offset, int64(size)) {
		kind = result.OutOfBounds
	}
	switch {
	case w.log.hasTolerated(kind, s.At):
	case kind == result.Misaligned:
		const misaligned = "%s %d bytes at %s, an address that is not a multiple of %[2]d"
		f := w.finding(kind, s, lane, misaligned, verb, a.Size, r.Describe(offset))
		w.log.fault(advised(f, "rows, views and offsets need not be aligned; test the address, and fall back to narrower accesses"))
	default:
		f := w.finding(kind, s, lane, "%s %s", verb, r.DescribeOverrun(offset, int64(size)))
		if size != r.ItemSize() {
			f.Details = append(f.Details, fmt.Sprintf("the access is %s at byte %d", plain.Count(size, "byte"), offset-r.Start))
		}
		w.log.fault(advised(f, "%s", r.AdviseOnOverrun(offset, int64(size))))
	}
}

// bounceRegion is that of a span which bounce has made. Its offset is then the address.
var bounceRegion = &memory.Region{Name: "a stray address", Space: ptx.Local}

// bounce serves one lane's stray access from a page of its own. The bytes that are out of bounds read as zeros.
func (u *memoryUnit) bounce(s *program.Step, a *program.Access, address uint64, size int, at *span) {
	page := &memory.Page{Data: make([]byte, race.MaxAccessBytes)}
	u.eachByte(s, a, address, size, at.lane, func(_ *program.Step, i int, one *span) { page.Data[i] = one.page.Data[one.at] })
	*at = span{lane: at.lane, lanes: 1, region: bounceRegion, page: page, offset: int64(address)}
}

// eachByte visits the bytes of one lane's access that are in bounds, with a step that accesses one byte.
func (u *memoryUnit) eachByte(
	s *program.Step, a *program.Access, address uint64, size, lane int, visit func(*program.Step, int, *span),
) {
	step, access := *s, *a
	step.Access, access.Size, access.PartSize = &access, 1, 1
	for i := range size {
		if r, offset := u.locate(s, a, address+uint64(i), lane); r.Holds(offset, 1) {
			one := span{lane: lane, lanes: 1}
			u.resolve(&step, &access, address+uint64(i), 1, &one)
			visit(&step, i, &one)
			u.warp.worker.unlock()
		}
	}
}
