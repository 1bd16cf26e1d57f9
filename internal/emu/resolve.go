package emu

import (
	"fmt"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/ptx"
)

// span is neighbouring lanes whose accesses lie in one page, stride bytes apart.
type span struct {
	lane, lanes int
	// stride is the size of the access, or 0 if the lanes have one address. In local memory that is a place of each lane's own.
	stride int
	region *region
	page   *page
	// offset is from the start of the region, and at from the start of the page.
	offset int64
	at     int
	astray func([]byte)
}

// nth is the span of its i-th lane alone.
func (at span) nth(i int) span {
	at.lane, at.lanes, at.at = at.lane+i, 1, at.at+i*at.stride
	if at.region.space != ptx.Local {
		at.offset += int64(i * at.stride)
	}
	return at
}

// resolve finds the memory at the address of the span's first lane, and cuts the span to the lanes that lie
// in the same page and in bounds. It locks the page if machines share it; unlock must follow.
func (w *warp) resolve(s *program.Step, a *program.Access, address uint64, size int, at *span) {
	r, offset := w.locate(s, a, address, at.lane)
	fitting := 1
	if at.stride != 0 {
		fitting = at.lanes
	}
	if fitting = w.checkRoom(s, a, r, offset, size, at.lane, fitting); fitting == 0 {
		w.bounce(s, a, address, size, at)
		return
	}
	if at.stride != 0 {
		at.lanes = fitting
	}
	if address&uint64(a.Size-1) != 0 {
		f := w.finding(result.Misaligned, s, at.lane, "%s %d bytes at %s, an address that is not a multiple of %d", verb(&w.program.Sites[a.Site]), a.Size, r.describe(offset), a.Size)
		w.fault(f)
		w.bounce(s, a, address, size, at)
		return
	}
	at.region, at.offset = r, offset
	if r.whole == nil {
		w.openPage(s, a, size, at)
		return
	}
	if at.page, at.at = r.whole, int(offset); r.stale {
		r.stale = false
		r.whole.reset(int(r.size), nil, r.blank)
	}
	if r.space == ptx.Local {
		if at.stride != 0 {
			at.lanes = 1
		}
		at.stride, at.at = int(r.end), at.at+at.lane*int(r.end)
	}
}

// checkRoom returns how many of the lanes are in bounds, and reports a fault if the first is not.
func (w *warp) checkRoom(s *program.Step, a *program.Access, r *region, offset int64, size, lane, lanes int) int {
	room := int(r.room(offset, int64(size*lanes)))
	if room == size*lanes {
		return lanes
	}
	if room < size {
		f := w.finding(result.OutOfBounds, s, lane, "%s %s", verb(&w.program.Sites[a.Site]), r.describeOverrun(offset, int64(size)))
		f.Details = append(f.Details, fmt.Sprintf("the access is %d bytes at byte %d of %s", size, offset-r.start, r.title()))
		w.fault(f)
	}
	return room / size
}

// bounce serves one lane's tolerated stray access from a page of its own, byte by byte. Bytes out of bounds read as zeros.
func (w *warp) bounce(s *program.Step, a *program.Access, address uint64, size int, at *span) {
	narrow, step := *a, *s
	narrow.Size, narrow.PartSize, step.Access = 1, 1, &narrow
	eachByte := func(visit func(i int, one *span)) {
		for i := range size {
			if r, offset := w.locate(s, a, address+uint64(i), at.lane); r.room(offset, 1) == 1 {
				one := span{lane: at.lane, lanes: 1}
				w.resolve(s, &narrow, address+uint64(i), 1, &one)
				visit(i, &one)
				w.unlock()
			}
		}
	}
	p := &page{}
	p.reset(program.MaxAccessBytes, nil, false)
	eachByte(func(i int, one *span) { p.data[i] = one.page.data[one.at] })
	at.lanes, at.region, at.page, at.at = 1, &region{}, p, 0
	at.astray = func(data []byte) { eachByte(func(i int, one *span) { w.write(&step, one, data[i:i+1]) }) }
}

func (w *warp) openPage(s *program.Step, a *program.Access, size int, at *span) {
	r := at.region
	at.page, at.at = r.pageAt(at.offset/device.PageSize), int(at.offset%device.PageSize)
	if at.at+at.lanes*at.stride > device.PageSize {
		at.lanes = (device.PageSize - at.at) / size
	}
	if r.readOnly {
		return
	}
	if a.Strong {
		if w.sample != nil {
			w.unsupported(s, "a sample of blocks that communicate through global memory")
		}
		w.needOthers()
		w.block.cluster.communicates = true
	}
	if !w.together {
		w.locked = at.page
		at.page.mu.Lock()
	}
}

func spaceOf(a *program.Access, address uint64) ptx.Space {
	switch {
	case a.Space != ptx.Generic:
		return a.Space
	case address>>32 == program.SharedWindow:
		return ptx.Shared
	case address>>32 == program.LocalWindow:
		return ptx.Local
	}
	return ptx.Global
}

// locate finds the region in whose window an address lies.
func (w *warp) locate(s *program.Step, a *program.Access, address uint64, lane int) (*region, int64) {
	var regions []*region
	var index int
	var offset int64
	switch spaceOf(a, address) {
	case ptx.Shared:
		var rank int
		regions = w.block.shared
		if rank, index, offset = program.SplitShared(uint32(address)); rank >= 0 {
			if rank >= w.clusterSize && w.clusterSize == 1 {
				regions = nil
			} else {
				regions = w.peer(s, lane, rank).shared
			}
		}
	case ptx.Local:
		regions = w.locals
		index, offset = program.SplitLocal(uint32(address))
	default:
		regions = w.globals
		index, offset = program.SplitGlobal(address)
	}
	if index < 0 || index >= len(regions) {
		w.reportWild(s, a, address, lane)
	}
	return regions[index], offset
}

func (w *warp) reportWild(s *program.Step, a *program.Access, address uint64, lane int) {
	const nearNull = 1 << 32
	where := fmt.Sprintf("the %v address %#x, which lies in no tensor or variable", a.Space, address)
	if address < nearNull && (a.Space == ptx.Global || a.Space == ptx.Generic) {
		where = fmt.Sprintf("the address %#x, through a pointer that is null or was cut to 32 bits", address)
	}
	w.fatal(w.finding(result.OutOfBounds, s, lane, "%s %s", verb(&w.program.Sites[a.Site]), where))
}

// resolveLane is resolve for one lane of a step whose address is in base.
func (w *warp) resolveLane(s *program.Step, a *program.Access, base program.Value, lane int) span {
	at := span{lane: lane, lanes: 1}
	w.resolve(s, a, w.value(base, lane)+uint64(a.Offset), a.Size, &at)
	return at
}
