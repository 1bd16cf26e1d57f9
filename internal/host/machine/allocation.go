package machine

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/memory"
)

// Kind is a sort of memory.
type Kind uint8

// The kinds.
const (
	Device     Kind = iota
	Pinned          // the host's, and shared with it
	Managed         // shared with the host
	Registered      // the host's own pageable memory, which is copied in and out
	Variable        // a module's global or constant variable
)

func (k Kind) String() string {
	return [...]string{"device", "pinned", "managed", "registered", "a variable's"}[k] + " memory"
}

func (k Kind) isShared() bool { return k == Pinned || k == Managed }

// Allocation is memory with bounds of its own.
type Allocation struct {
	Address uint64
	Size    int64
	Kind    Kind

	region              *memory.Region
	storage             storage
	madeAt, freedAt     Site
	isFreed, isVariable bool
	// history has, for each stream, the uses that may not have ended.
	history map[*Stream][]use
	// protection has what the host may do to each page, if it is shared.
	protection []Protection
	// reopened has the pages in which the host has used other bytes than the work, since the latest began.
	reopened map[int64]bool
	// isWithdrawn is true for a graph's memory from its free to its next allocation.
	isWithdrawn bool
}

// Rename changes what findings call it. A view with an ItemSize lets them name elements, but bounds nothing.
func (a *Allocation) Rename(name string, view device.View) { a.region.Rename(name, view) }

// Memory returns how many bytes can still be allocated, of how many. The machines of a run share them.
func (m *Machine) Memory() (free, total int64) { return m.ledger.memory() }

// Alloc makes an allocation of Device, Pinned or Managed memory. Only pinned memory starts defined.
func (m *Machine) Alloc(kind Kind, size int64) (*Allocation, error) {
	a, err := m.allocate(kind, size)
	if err == nil && kind != Pinned {
		a.region.Undefine(0, size, nil)
	}
	return a, err
}

func (m *Machine) allocate(kind Kind, size int64) (*Allocation, error) {
	if err := m.reserve(size); err != nil {
		return nil, err
	}
	store, err := newStorage(size, kind.isShared())
	if err != nil {
		m.ledger.release(size)
		return nil, fmt.Errorf("cannot get %d bytes of memory: %w", size, err)
	}
	defer store.closeFile()
	region, err := m.space.Alloc(m.nextName(), store.data, kind.isShared())
	if err == nil && kind.isShared() {
		err = m.host.Map(region.Address-memory.AllocationAlignment, int64(len(store.mapping)), store.path)
	}
	if err != nil {
		store.free()
		m.ledger.release(size)
		return nil, err
	}
	return m.add(&Allocation{Address: region.Address, Size: size, Kind: kind, region: region, storage: store}), nil
}

// gpuMemory is that of the GPU for which programs are judged.
const gpuMemory = 80 << 30

func (m *Machine) reserve(size int64) error {
	if size < 0 {
		size = math.MaxInt64
	}
	if m.ledger.reserve(size) {
		return nil
	}
	if size > gpuMemory {
		m.Note("an allocation" + m.site.phrase() + " failed, as it is too large for any GPU of 80 GiB")
		return ErrOutOfMemory
	}
	m.starved = true
	m.ledger.starve(fmt.Sprintf("an allocation of %d bytes%s", size, m.site.phrase()))
	return ErrOutOfMemory
}

func (m *Machine) nextName() string { return fmt.Sprintf("allocation %d", len(m.numbered)+1) }

func (m *Machine) add(a *Allocation) *Allocation {
	a.madeAt = m.site
	m.numbered, m.byRegion[a.region] = append(m.numbered, a), a
	return a
}

// AllocAsync allocates device memory in a stream's order.
func (m *Machine) AllocAsync(s *Stream, size int64) (*Allocation, error) {
	a, err := m.Alloc(Device, size)
	if err == nil {
		m.finish(m.start(s, "the allocation"), []Access{a.whole("allocates")})
	}
	return a, err
}

func (a *Allocation) whole(verb string) Access {
	return Access{Address: a.Address, Size: a.Size, Writes: true, changes: true, verb: verb}
}

// Free waits for all work, and frees the allocation at an address, which must be of one of the kinds if any is given.
func (m *Machine) Free(address uint64, kinds ...Kind) error {
	a, err := m.toFree(address, kinds)
	if a == nil {
		return err
	}
	return errors.Join(m.SyncDevice(), m.release(a))
}

// FreeAsync frees device memory in a stream's order.
func (m *Machine) FreeAsync(s *Stream, address uint64) error {
	a, err := m.toFree(address, []Kind{Device, Managed})
	if a == nil {
		return err
	}
	m.finish(m.start(s, "the free"), []Access{a.whole("frees")})
	return m.release(a)
}

// Withdraw frees device memory in a stream's order, but keeps its address for Reissue. A graph's memory goes so.
func (m *Machine) Withdraw(s *Stream, a *Allocation) {
	m.finish(m.start(s, "the free"), []Access{a.whole("frees")})
	a.isWithdrawn, a.freedAt = true, m.site
}

// Reissue allocates that memory again, in a stream's order.
func (m *Machine) Reissue(s *Stream, a *Allocation) {
	// CUDA itself has the new allocation follow the last free.
	a.isWithdrawn, a.freedAt, a.history = false, nil, nil
	a.region.Undefine(0, a.Size, nil)
	m.finish(m.start(s, "the allocation"), []Access{a.whole("allocates")})
}

// toFree returns nil and no error for a null pointer.
func (m *Machine) toFree(address uint64, kinds []Kind) (*Allocation, error) {
	a := m.near(address)
	switch {
	case address == 0:
		return nil, nil
	case a == nil:
		return nil, m.invalid(result.BadCall, "frees %#x, which CUDA did not allocate", address)
	case address != a.Address:
		return nil, m.invalid(result.BadCall, "frees %s, and not its start", a.region.Describe(a.offsetOf(address)))
	case a.isFreed:
		return nil, m.invalid(result.BadCall, "frees %s twice", a.region.Title())
	case a.isVariable:
		return nil, m.invalid(result.BadCall, "frees %s, which is a variable", a.region.Title())
	case len(kinds) > 0 && !slices.Contains(kinds, a.Kind):
		return nil, m.invalid(result.BadCall, "frees %s, which is %v, with the call for %v", a.region.Title(), a.Kind, kinds[0])
	}
	return a, nil
}

func (m *Machine) release(a *Allocation) (err error) {
	if a.Kind.isShared() {
		err = m.host.Unmap(a.Address-memory.AllocationAlignment, int64(len(a.storage.mapping)))
	}
	m.discard(a)
	return err
}

func (m *Machine) discard(a *Allocation) {
	m.space.Free(a.region)
	a.storage.free()
	m.ledger.release(a.Size)
	a.isFreed, a.freedAt = true, m.site
	a.storage, a.history, a.protection = storage{}, nil, nil
	delete(m.inFlight, a)
	m.registered = slices.DeleteFunc(m.registered, func(other *Allocation) bool { return other == a })
}

// ErrOverlap is the ErrInvalid of memory that is registered twice.
var ErrOverlap = fmt.Errorf("%w: the memory is registered already", ErrInvalid)

// Register lets kernels use some of the host's own memory, at the same address.
func (m *Machine) Register(address uint64, size int64) error {
	overlaps := func(a *Allocation) bool {
		return address < a.Address+uint64(a.Size) && a.Address < address+uint64(size)
	}
	switch {
	case address == 0 || size <= 0 || inArena(address):
		return m.invalid(result.BadCall, "registers %d bytes at %#x, which are not pageable memory of the host", size, address)
	case slices.ContainsFunc(m.registered, overlaps):
		// Programs do that on purpose, and go by the error.
		return ErrOverlap
	}
	if err := m.reserve(size); err != nil {
		return err
	}
	region := m.space.Place(m.nextName(), address, make([]byte, size))
	m.registered = append(m.registered, m.add(&Allocation{Address: address, Size: size, Kind: Registered, region: region}))
	return nil
}

// Unregister undoes Register.
func (m *Machine) Unregister(address uint64) error { return m.Free(address, Registered) }

// Find returns the live allocation that an address lies in, or nil.
func (m *Machine) Find(address uint64) *Allocation {
	if a := m.near(address); a != nil && !a.isFreed && address-a.Address < uint64(max(a.Size, 1)) {
		return a
	}
	return nil
}

// near returns the allocation that an address was meant for, which may be freed, or nil.
func (m *Machine) near(address uint64) *Allocation {
	r := m.space.Find(address)
	if r != nil && m.byRegion[r] == nil {
		m.byRegion[r] = &Allocation{Address: r.Address, Size: r.End, Kind: Variable, region: r, isVariable: true}
	}
	return m.byRegion[r]
}

func (a *Allocation) offsetOf(address uint64) int64 { return int64(address - a.Address) }

func inArena(address uint64) bool { return address >= ArenaStart && address < ArenaEnd }

// locate returns the allocation that has all of size bytes. Otherwise it records that something, as in
// "a copy reads", misses it.
func (m *Machine) locate(what string, address uint64, size int64) (*Allocation, error) {
	a := m.near(address)
	switch {
	case a == nil:
		return nil, m.invalid(result.BadCall, "%s %#x, which is not device memory", what, address)
	case size < 0 || size > ArenaEnd:
		return nil, m.invalid(result.OutOfBounds, "%s far more than %s has; is its size negative?", what, a.region.Title())
	case a.isFreed || !a.region.Holds(a.offsetOf(address), size):
		return nil, m.invalid(result.OutOfBounds, "%s %s", what, a.region.DescribeOverrun(a.offsetOf(address), size))
	}
	return a, nil
}
