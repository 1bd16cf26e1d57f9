package native

import (
	"unsafe"

	"github.com/kspec-go/kspec/internal/emu/native/x86"
)

func (r accessRoutine) store() {
	r.DoConstant(x86.AddConstant.Wide(), field(frame, unsafe.Offsetof(Frame{}.Version)), 1)
	if r.someLanes || r.size != 4 || r.partSize != 4 {
		r.scatter()
		return
	}
	start := y(8)
	r.Unary(x86.VPBROADCASTD, start, offsets(0))
	for part := range parts {
		r.Binary(x86.VPADDD, y(4+part), start, r.Table(func(lane int) uint32 { return uint32(4 * (part*partLanes + lane)) }))
		r.Binary(x86.VPXOR, y(4+part), y(4+part), offsets(part))
	}
	r.fold(x86.VPOR, start, 4)
	r.Unary(x86.VPTEST, start, start)
	r.JumpIf(x86.NotZero, r.later(r.scatter))
	r.storeConsecutive()
}

func (r accessRoutine) storeConsecutive() {
	r.Unary(x86.VMOVDFromVector, x86.CX, offsets(0))
	to, from := x86.AX.Plus(x86.CX, 1), r.operand(firstMoved, window)
	r.data()
	for part := range parts {
		r.Unary(x86.VMOVUPS, y(0), from.At(part*partBytes))
		r.StoreVector(to.At(part*partBytes), y(0))
	}
	r.ifAnyUndefined(func() {
		r.Binary(x86.VPXOR, y(0), y(0), y(0))
		for part := range parts {
			r.StoreVector(to.At(part*partBytes), y(0))
		}
	})
	r.succeed()
}

// scatter stores lane by lane, with the address of the window in AX and each lane's offset in until.
func (r accessRoutine) scatter() {
	value, offset, lane := window, until, x86.CX
	move := map[int]x86.Scalar{1: x86.StoreByte, 2: x86.StoreHalf, 4: x86.Store}[r.partSize]
	eachLane := func(emit func()) {
		left := lanes
		r.Do(x86.Load, left, active)
		again := r.Here()
		r.Do(x86.TrailingZeros, lane, left)
		r.Do(x86.Load, offset, place(r.scratch).Plus(lane, 4))
		emit()
		r.Do(x86.LoadAddress, lane, left.At(-1))
		r.Do(x86.And, left, lane)
		r.JumpIf(x86.NotZero, again)
	}
	for part := range parts {
		r.StoreVector(place(r.scratch).At(part*partBytes), offsets(part))
	}
	r.data()
	eachLane(func() {
		for at := 0; at < r.size; at += r.partSize {
			r.Do(x86.Load, value, r.operand(firstMoved+at/r.partSize, value).Plus(lane, 4))
			r.Do(move, value, x86.AX.Plus(offset, 1).At(at))
		}
	})
	r.ifAnyUndefined(func() {
		r.Do(x86.Xor, value, value)
		eachLane(func() {
			for at := 0; at < r.size; at += r.partSize {
				r.Do(move, value, x86.AX.Plus(offset, 1).At(at))
			}
		})
	})
	r.succeed()
}
