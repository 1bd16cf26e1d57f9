package machine

import (
	"cmp"
	"slices"
	"time"

	"github.com/kspec-go/kspec/internal/emu/memory"
)

// Operation is work in a stream that kspec does itself, such as a copy or a call of a library.
type Operation struct {
	machine       *Machine
	work          *work
	reads, writes []Access
	// undefined is where the first undefined byte that it read came from.
	undefined *memory.Origin
}

func (m *Machine) newOperation(s *Stream, name string) *Operation {
	return &Operation{machine: m, work: m.start(s, name)}
}

// Compute runs a library's function in a stream. All that it writes after reading an undefined byte is undefined.
func (m *Machine) Compute(s *Stream, name string, compute func(*Operation) error) error {
	op := m.newOperation(s, name)
	defer op.finish()
	return compute(op)
}

// Read returns a copy of size bytes of the device's memory.
func (op *Operation) Read(address uint64, size int64) ([]byte, error) {
	m := op.machine
	a, err := m.locate(op.work.name+" reads", address, size)
	if err != nil {
		return nil, err
	}
	op.note(a, Access{Address: address, Size: size})
	if a.isPageable() {
		data := make([]byte, size)
		return data, m.host.Read(address, data)
	}
	a.region.EachUndefined(a.offsetOf(address), size, func(u memory.Undefined, _ int) {
		if op.undefined == nil {
			op.undefined = cmp.Or(u.Origin, op.originOf(u)).Computed()
		}
	})
	return slices.Clone(a.region.Bytes(a.offsetOf(address), size)), nil
}

func (op *Operation) originOf(u memory.Undefined) *memory.Origin {
	origin := &memory.Origin{Cause: memory.Unwritten, Region: u.Region, Offset: u.Offset, Launch: op.work}
	if lines := op.work.site.lines(); len(lines) > 0 {
		origin.At = lines[0]
	}
	return origin
}

// Write stores data in the device's memory.
func (op *Operation) Write(address uint64, data []byte) error {
	a, err := op.machine.locate(op.work.name+" writes", address, int64(len(data)))
	if err != nil {
		return err
	}
	if err := op.store(a, address, data); err != nil {
		return err
	}
	if op.undefined != nil && !a.isPageable() {
		a.region.Undefine(a.offsetOf(address), int64(len(data)), op.undefined)
	}
	return nil
}

// store writes defined bytes to an allocation, or to pageable memory if that is nil.
func (op *Operation) store(a *Allocation, address uint64, data []byte) (err error) {
	access := Access{Address: address, Size: int64(len(data)), Writes: true, changes: true}
	if a.isPageable() {
		err = op.machine.host.Write(address, data)
	} else {
		access.changes = a.region.Write(a.offsetOf(address), data)
	}
	op.note(a, access)
	return err
}

func (op *Operation) note(a *Allocation, access Access) {
	const bytesPerNanosecond = 100
	op.machine.now += time.Duration(access.Size / bytesPerNanosecond)
	switch {
	case a == nil || access.Size == 0:
	case !access.Writes:
		op.reads = appendAccess(op.reads, access)
	default:
		op.writes = appendAccess(op.writes, access)
	}
}

func (op *Operation) finish() {
	for _, accesses := range [][]Access{op.reads, op.writes} {
		slices.SortFunc(accesses, func(a, b Access) int { return cmp.Compare(a.Address, b.Address) })
		op.machine.finish(op.work, accesses)
	}
}
