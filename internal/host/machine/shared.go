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
// are closed to it until it has waited. A fault on bytes that the work leaves alone only opens their page again.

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
	for page := range a.reopened {
		pages[page] = Open
	}
	return pages
}

// mayBeFileBuffer reports whether the program is likely to read a file into one part while work uses another.
// A system call fails on a closed page, and kspec would not learn of it.
func (a *Allocation) mayBeFileBuffer() bool { return a.Kind == Pinned && a.Size > hostPage }

// cover protects the pages of the chosen accesses. Of a file's buffer they must have all the bytes in a page.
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
		first, last := pageAt(start-1)+1, pageAt(end)
		if start == 0 || !a.mayBeFileBuffer() {
			first = pageAt(start)
		}
		if end == a.Size || !a.mayBeFileBuffer() {
			last = pageAt(end-1) + 1
		}
		for page := first; page < last; page++ {
			pages[page] = max(pages[page], protection)
		}
	}
}

// pageAt is the page of its mapping in which a byte of a shared allocation lies.
func pageAt(offset int64) int64 { return (offset + memory.AllocationAlignment) / hostPage }

// HostFault explains a segmentation fault of the host at an address, and reports whether the access can be made again.
func (m *Machine) HostFault(address uint64) (retry bool) {
	a := m.near(address)
	if a == nil || a.Kind == Registered {
		return false
	}
	offset := a.offsetOf(address)
	switch page := pageAt(offset); {
	case a.isFreed || !a.Kind.isShared() && !a.region.Holds(offset, 1):
		m.fault(result.OutOfBounds, "the host's code accesses %s", a.region.DescribeOverrun(offset, 1))
	case !a.Kind.isShared():
		m.fault(result.OutOfBounds, "the host's code accesses %s, which is device memory; copy it with cudaMemcpy",
			a.region.Describe(offset))
	case offset < -memory.AllocationAlignment || page >= int64(len(a.storage.mapping))/hostPage:
		m.fault(result.OutOfBounds, "the host's code accesses %s", a.region.DescribeOverrun(offset, 1))
	case a.protection != nil && a.protection[page] != Open:
		m.reportHostRace(a, address, page)
		return true
	default:
		return m.staleFaults.mayRetry(address)
	}
	return false
}

// staleFaults counts the faults in a row at one address of an open page.
type staleFaults struct {
	address uint64
	count   int
}

// mayRetry allows for many threads that faulted before the page was opened. A fault that lasts is none of kspec's.
func (f *staleFaults) mayRetry(address uint64) bool {
	const mostThreads = 4096
	if f.address != address {
		*f = staleFaults{address: address}
	}
	f.count++
	return f.count <= mostThreads
}

func (m *Machine) reportHostRace(a *Allocation, address uint64, page int64) {
	touched, races := []Access{{Address: address, Size: 1}}, false
	m.inFlight[a], m.staleFaults = true, staleFaults{}
	for _, u := range a.usesAfter(m.awaited) {
		eachOverlap(u.accesses, touched, func(earlier, _ Access) {
			// On a closed page the host may only have read.
			if u.work.mayTalkToHost || a.protection[page] == Closed && !earlier.changes {
				return
			}
			const message = "the host's code accesses %s, which %s %s, and has not waited for it"
			f := result.Finding{Kind: result.Race, Details: []string{u.work.describe()}}
			f.Message = fmt.Sprintf(message, a.region.Describe(a.offsetOf(address)), u.work.name, earlier.action())
			f.Details = append(f.Details, plain.Hint("synchronise with the device, the stream or an event first"))
			m.record(u.work.id, f)
			races = true
		})
	}
	if !races {
		if a.reopened == nil {
			a.reopened = map[int64]bool{}
		}
		a.reopened[page] = true
		return
	}
	// One finding for an allocation is enough, and the host must get past the rest.
	for _, u := range a.usesAfter(m.awaited) {
		u.work.mayTalkToHost = true
	}
}
