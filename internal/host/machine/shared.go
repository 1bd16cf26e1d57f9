package machine

import (
	"errors"
	"fmt"
	"os"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/plain"
)

// The host reaches pinned and managed memory without a call. To see it do so too early, the pages that work still uses
// are closed to it until it has waited. Only pages that the work uses whole are closed, so every fault is a race.

var hostPage = int64(os.Getpagesize())

// storage holds an allocation's bytes.
type storage struct {
	data []byte
	// mapping has whole pages, and is nil for memory of Go's heap.
	mapping []byte
	// file is what a shared mapping is of, and path is how the host opens it.
	file *os.File
	path string
}

func (s storage) closeFile() {
	if s.file != nil {
		s.file.Close()
	}
}

// Protection is what the host may not do to a page. Its zero value forbids nothing.
type Protection uint8

// The protections, from the weakest.
const (
	Open Protection = iota
	ReadOnly
	Closed
)

// Settle brings the protection of the host's pages up to date. Call it before the host goes on.
func (m *Machine) Settle() (err error) {
	for a, isStale := range m.inFlight {
		if !isStale {
			continue
		}
		err = errors.Join(err, m.protect(a))
		m.inFlight[a] = false
		if len(a.history) == 0 {
			delete(m.inFlight, a)
		}
	}
	return err
}

func (m *Machine) protect(a *Allocation) error {
	wanted, have := a.wantedProtection(), a.protection
	if have == nil {
		have = make([]Protection, len(wanted))
	}
	a.protection = wanted
	for page := 0; page < len(wanted); {
		first := page
		for page < len(wanted) && wanted[page] == wanted[first] && wanted[page] != have[page] {
			page++
		}
		if page == first {
			page++
			continue
		}
		address := a.Address - memory.AllocationAlignment + uint64(int64(first)*hostPage)
		if err := m.host.Protect(address, int64(page-first)*hostPage, wanted[first]); err != nil {
			return err
		}
	}
	return nil
}

func (a *Allocation) wantedProtection() []Protection {
	pages := make([]Protection, int64(len(a.storage.mapping))/hostPage)
	for _, uses := range a.history {
		for _, u := range uses {
			if u.work.mayTalkToHost {
				continue
			}
			a.cover(pages, u.accesses, ReadOnly, func(Access) bool { return true })
			a.cover(pages, u.accesses, Closed, func(access Access) bool { return access.changes })
		}
	}
	return pages
}

// cover protects the pages in which the chosen accesses have all of the allocation's bytes.
func (a *Allocation) cover(pages []Protection, accesses []Access, protection Protection, chosen func(Access) bool) {
	for i := 0; i < len(accesses); i++ {
		if !chosen(accesses[i]) {
			continue
		}
		start := a.offsetOf(accesses[i].Address)
		for i+1 < len(accesses) && accesses[i+1].Address == accesses[i].end() && chosen(accesses[i+1]) {
			i++
		}
		end := a.offsetOf(accesses[i].end())
		first := (start + memory.AllocationAlignment + hostPage - 1) / hostPage
		last := (end + memory.AllocationAlignment) / hostPage
		if start == 0 {
			first = 0
		}
		if end == a.Size {
			last = int64(len(pages))
		}
		for page := first; page < last; page++ {
			pages[page] = max(pages[page], protection)
		}
	}
}

// HostFault explains a segmentation fault of the host at an address, and reports whether the access can be made again.
func (m *Machine) HostFault(address uint64) (retry bool) {
	a := m.near(address)
	if a == nil || a.Kind == Registered {
		return false
	}
	offset := a.offsetOf(address)
	switch page := (offset + memory.AllocationAlignment) / hostPage; {
	case a.isFreed || !a.Kind.isShared() && !a.region.Holds(offset, 1):
		m.fault(result.OutOfBounds, "the host's code accesses %s", a.region.DescribeOverrun(offset, 1))
	case !a.Kind.isShared():
		m.fault(result.OutOfBounds, "the host's code accesses %s, which is device memory; copy it with cudaMemcpy",
			a.region.Describe(offset))
	case offset < -memory.AllocationAlignment || page >= int64(len(a.storage.mapping))/hostPage:
		m.fault(result.OutOfBounds, "the host's code accesses %s", a.region.DescribeOverrun(offset, 1))
	case a.protection != nil && a.protection[page] != Open:
		m.reportHostRace(a, address)
		return true
	default:
		// Another thread may have waited since the fault. If it comes again, it is none of kspec's.
		retry, m.lastFault = m.lastFault != address, address
		return retry
	}
	return false
}

func (m *Machine) reportHostRace(a *Allocation, address uint64) {
	touched := []Access{{Address: address, Size: 1}}
	m.inFlight[a] = true
	for _, u := range a.usesAfter(m.awaited) {
		eachOverlap(u.accesses, touched, func(earlier, _ Access) {
			const message = "the host's code accesses %s, which %s %s, and has not waited for it"
			f := result.Finding{Kind: result.Race, Details: []string{u.work.describe()}}
			f.Message = fmt.Sprintf(message, a.region.Describe(a.offsetOf(address)), u.work.name, earlier.action())
			f.Details = append(f.Details, plain.Hint("synchronise with the device, the stream or an event first"))
			m.record(u.work.id, f)
		})
	}
	// One finding for an allocation is enough, and the host must get past the rest.
	for _, u := range a.usesAfter(m.awaited) {
		u.work.mayTalkToHost = true
	}
}
