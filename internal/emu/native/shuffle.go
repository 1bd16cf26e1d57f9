package native

import (
	"unsafe"

	"github.com/kspec-go/kspec/internal/emu/native/x86"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

func isShuffle(s *program.Step) bool {
	return s.Op == program.Collective && s.Variant <= program.ShuffleIndex && s.Guard == program.Zero
}

// shuffle refuses all but those of a whole warp.
func (c *compiler) shuffle(s *program.Step) {
	c.jumpUnlessAll(lanes, c.refuse)
	c.DoConstant(x86.CompareByte, field(frame, unsafe.Offsetof(Frame{}.Orders)), 0)
	c.JumpIf(x86.NotZero, c.refuse)
	c.callRoutine(s.Variant, func() { c.shuffleRoutine(s.Variant) },
		s.Sources[0].Lo, s.Sources[1].Lo, s.Sources[2].Lo, s.Sources[3].Lo, s.Dests[0].Lo, s.Dests[1].Lo)
	c.count(c.at)
}

func (c *compiler) laneNumbers(part int) x86.Operand {
	return c.Table(func(lane int) uint32 { return uint32(part*partLanes + lane) })
}

func (c *compiler) shuffleRoutine(variant program.Variant) {
	failed, members := c.later(c.fail), c.operand(0, x86.AX)
	c.Unary(x86.VMOVUPS, y(0), members)
	for part := 1; part < parts; part++ {
		c.Binary(x86.VPAND, y(0), y(0), members.At(part*partBytes))
	}
	c.Binary(x86.VPXOR, y(0), y(0), c.Repeated(simd.AllLanes))
	c.Unary(x86.VPTEST, y(0), y(0))
	c.JumpIf(x86.NotZero, failed)

	values, steps, limits, inRange := c.operand(1, x86.AX), c.operand(2, x86.BX), c.operand(3, x86.CX), c.operand(5, x86.DX)
	lane, from, segment, bound, outside, fiveBits := y(4), y(5), y(6), y(7), y(8), y(9)
	c.Unary(x86.VMOVUPS, fiveBits, c.Repeated(simd.Lanes-1))
	for part := range parts {
		c.Unary(x86.VMOVUPS, lane, c.laneNumbers(part))
		c.Binary(x86.VPAND, from, fiveBits, steps.At(part*partBytes))
		c.Unary(x86.VMOVUPS, bound, limits.At(part*partBytes))
		c.Unary(x86.VPSRLD.With(8), segment, bound)
		// Both the bound and an index take the lane's own bits where the segment has its.
		withinSegment := func(v x86.Operand) {
			c.Binary(x86.VPXOR, outside, v, lane)
			c.Binary(x86.VPAND, outside, outside, segment)
			c.Binary(x86.VPXOR, v, v, outside)
		}
		withinSegment(bound)
		c.Binary(x86.VPAND, bound, bound, fiveBits)
		greater, less := from, bound
		switch variant {
		case program.ShuffleUp:
			c.Binary(x86.VPSUBD, from, lane, from)
			greater, less = bound, from
		case program.ShuffleDown:
			c.Binary(x86.VPADDD, from, lane, from)
		case program.ShuffleXor:
			c.Binary(x86.VPXOR, from, lane, from)
		default:
			withinSegment(from)
		}
		c.Binary(x86.VPCMPGTD, outside, greater, less)
		c.Blend(from, outside, lane, from)
		c.Binary(x86.VPXOR, outside, outside, c.Repeated(simd.AllLanes))
		c.StoreVector(inRange.At(part*partBytes), outside)
		c.Gather(y(part), values.Plus(from, 4), outside)
	}
	to := c.operand(4, x86.AX)
	for part := range parts {
		c.StoreVector(to.At(part*partBytes), y(part))
	}
	c.succeed()
}
