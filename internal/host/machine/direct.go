package machine

import "github.com/kspec-go/kspec/internal/emu/memory"

// The calls of this file belong to no stream. They are for a client that keeps a copy of the device's memory, and
// works on that itself.

// direct calls do with the region and offset of size bytes.
func (m *Machine) direct(address uint64, size int, do func(r *memory.Region, offset int64)) error {
	a, err := m.locate("the host's code accesses", address, int64(size))
	if err == nil {
		do(a.region, a.offsetOf(address))
	}
	return err
}

// Write stores defined bytes.
func (m *Machine) Write(address uint64, data []byte) error {
	return m.direct(address, len(data), func(r *memory.Region, offset int64) { r.Write(offset, data) })
}

// Peek reads bytes, defined or not.
func (m *Machine) Peek(address uint64, into []byte) error {
	size := len(into)
	return m.direct(address, size, func(r *memory.Region, offset int64) { copy(into, r.Bytes(offset, int64(size))) })
}

// Undefine makes bytes undefined for a cause, which is nil if nothing wrote them.
func (m *Machine) Undefine(address uint64, size int64, cause *memory.Origin) error {
	return m.direct(address, int(size), func(r *memory.Region, offset int64) { r.Undefine(offset, size, cause) })
}

// Run is neighbouring bytes that are undefined for one cause, which is nil if nothing wrote them.
type Run struct {
	Offset, Size int64
	Cause        *memory.Origin
}

// UndefinedRuns lists, in order, the undefined bytes among size. Their offsets count from the address.
func (m *Machine) UndefinedRuns(address uint64, size int64) (runs []Run, err error) {
	err = m.direct(address, int(size), func(r *memory.Region, offset int64) {
		r.EachUndefined(offset, size, func(u memory.Undefined, length int) {
			next, last := Run{u.Offset - offset, int64(length), u.Origin}, len(runs)-1
			if last >= 0 && runs[last].Offset+runs[last].Size == next.Offset && runs[last].Cause.IsLike(next.Cause) {
				runs[last].Size += next.Size
			} else {
				runs = append(runs, next)
			}
		})
	})
	return runs, err
}
