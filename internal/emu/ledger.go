package emu

import (
	"encoding/binary"
	"math"
	"sync"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
)

// Only the sums at one address need an order. So addresses are dealt out to stripes, which cores can make side by side.
const (
	stripes     = 16
	stripeBytes = 128
)

func stripeOf(offset uint64) uint64 { return (offset/stripeBytes ^ offset/device.PageSize) % stripes }

// term is one lane's part in a sum.
type term struct {
	page     *memory.Page
	operand  uint64
	at, step int32
}

// terms has those of each stripe, in order.
type terms [stripes][]term

var termsPool = sync.Pool{New: func() any { return new([]term) }}

// ledger has the sums whose order is settled, until they are made.
type ledger [stripes]struct {
	mu     sync.Mutex
	posted []*[]term
	// making is held by the core that makes the stripe's sums.
	making sync.Mutex
}

// post takes the terms, and leaves them empty. It needs the turn.
func (l *ledger) post(all *terms) {
	for i := range all {
		if len(all[i]) == 0 {
			continue
		}
		posted, stripe := termsPool.Get().(*[]term), &l[i]
		*posted, all[i] = all[i], (*posted)[:0]
		stripe.mu.Lock()
		stripe.posted = append(stripe.posted, posted)
		stripe.mu.Unlock()
	}
}

// settle makes the sums of each stripe that no other core is busy with.
func (l *ledger) settle(steps []program.Step) {
	for i := range l {
		stripe := &l[i]
		if !stripe.making.TryLock() {
			continue
		}
		stripe.mu.Lock()
		posted := stripe.posted
		stripe.posted = nil
		stripe.mu.Unlock()
		for _, list := range posted {
			for rest := *list; len(rest) != 0; {
				rest = makeSums(&steps[rest[0].step], rest)
			}
			termsPool.Put(list)
		}
		stripe.making.Unlock()
	}
}

// makeSums makes those of the first term's step, and returns the terms from the first of another.
func makeSums(s *program.Step, list []term) (rest []term) {
	size, site, step := s.Access.Size, s.Access.Site, list[0].step
	addsIntegers, addsSingles := s.Arith.Form == "add.u32" || s.Arith.Form == "add.s32", s.Arith.Form == "add.f32"
	for i, t := range list {
		if t.step != step {
			return list[i:]
		}
		switch data := t.page.Data[t.at:]; {
		case addsIntegers:
			binary.LittleEndian.PutUint32(data, binary.LittleEndian.Uint32(data)+uint32(t.operand))
		case addsSingles && addOrdinary(data, uint32(t.operand)):
		default:
			total, _ := s.Arith.Eval(memory.Uint(data, size), t.operand, 1, 0)
			memory.PutUint(data, size, total)
		}
		t.page.Shadow.NoteUpdate(int(t.at), size, site)
	}
	return nil
}

// addOrdinary adds to a float32, unless the processor might do that otherwise than a GPU.
func addOrdinary(data []byte, operand uint32) bool {
	old := binary.LittleEndian.Uint32(data)
	total := math.Float32bits(math.Float32frombits(old) + math.Float32frombits(operand))
	const infinity = 0xff << 23
	if isSubnormal(old) || isSubnormal(operand) || isSubnormal(total) || total<<1 > infinity<<1 {
		return false
	}
	binary.LittleEndian.PutUint32(data, total)
	return true
}

func isSubnormal(bits uint32) bool { return bits<<1-1 < 1<<24-1 }
