package native

import (
	"unsafe"

	"github.com/kspec-go/kspec/internal/emu/native/x86"
)

// distances has how far each lane's offset is from that of the first lane of its part.
func distances(part int) x86.Operand { return y(4 + part) }

// load permutes one vector of memory for each part of the warp if its lanes are near each other, and else gathers.
func (r accessRoutine) load() {
	far, tooHigh := y(8), y(9)
	for part := range parts {
		r.Unary(x86.VPBROADCASTD, distances(part), offsets(part))
		r.Binary(x86.VPSUBD, distances(part), offsets(part), distances(part))
		r.onlyActive(distances(part), part)
	}
	r.fold(x86.VPOR, far, 4)
	r.Unary(x86.VPBROADCASTD, tooHigh, field(window, unsafe.Offsetof(Window{}.lastNear)))
	r.Binary(x86.VPCMPGTD, tooHigh, highest, tooHigh)
	r.Binary(x86.VPOR, far, far, tooHigh)
	r.Unary(x86.VPTEST, far, r.Repeated(^uint32(partBytes-1)))
	r.JumpIf(x86.NotZero, r.later(func() { r.loadBy(r.gather) }))
	r.loadBy(r.permute)
}

// fetched gets the words at which the values of a part start.
var fetched, spare = y(8), y(9)

func (r accessRoutine) gather(part, offset int) {
	r.Gather(fetched, x86.AX.Plus(offsets(part), 1).At(offset), spare)
}

func (r accessRoutine) permute(part, offset int) {
	r.Unary(x86.VMOVDFromVector, x86.CX, offsets(part))
	r.Unary(x86.VPSRLD.With(2), fetched, distances(part))
	r.Binary(x86.VPERMD, fetched, fetched, x86.AX.Plus(x86.CX, 1).At(offset))
	if r.partSize < 4 {
		r.Binary(x86.VPAND, spare, distances(part), r.Repeated(3))
		r.Unary(x86.VPSLLD.With(3), spare, spare)
		r.Binary(x86.VPSRLVD, fetched, fetched, spare)
	}
}

func (r accessRoutine) loadBy(fetchWords func(part, offset int)) {
	fetch := func(part, offset int) {
		fetchWords(part, offset)
		if r.partSize < 4 {
			r.Binary(x86.VPAND, fetched, fetched, r.Repeated(1<<(8*r.partSize)-1))
		}
	}
	r.ifAnyUndefined(func() {
		undefined := y(10)
		r.Binary(x86.VPXOR, undefined, undefined, undefined)
		for offset := 0; offset < r.size; offset += r.partSize {
			for part := range parts {
				fetch(part, offset)
				r.onlyActive(fetched, part)
				r.Binary(x86.VPOR, undefined, undefined, fetched)
			}
		}
		r.failUnlessZero(undefined)
	})
	r.data()
	for offset := 0; offset < r.size; offset += r.partSize {
		to := r.operand(firstMoved+offset/r.partSize, window)
		for part := range parts {
			fetch(part, offset)
			if r.someLanes {
				r.Unary(x86.VMOVUPS, spare, to.At(part*partBytes))
				r.Blend(fetched, isOn(part), fetched, spare)
			}
			r.StoreVector(to.At(part*partBytes), fetched)
		}
	}
	r.succeed()
}
