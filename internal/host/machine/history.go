package machine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/race/clock"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/ptx"
)

// Access is neighbouring bytes that a launch or a copy read, or else wrote and may have read.
type Access struct {
	Address uint64
	Size    int64
	// At is the kernel's line.
	At     ptx.Position
	Writes bool

	// changes is false for a write of what was there already.
	changes bool
	// strong marks atomic and volatile accesses, and signals those by whose value a thread may go.
	strong, signals bool
	// followsWait marks those that may come after the kernel's wait for the launch before it.
	followsWait bool
	// verb replaces "writes".
	verb string
}

func (a Access) end() uint64 { return a.Address + uint64(a.Size) }

func (a Access) action() string {
	if a.Writes {
		return cmp.Or(a.verb, "writes")
	}
	return "reads"
}

// appendAccess joins an access to the last if it continues that.
func appendAccess(accesses []Access, next Access) []Access {
	if count := len(accesses); count > 0 {
		last := &accesses[count-1]
		if last.end() == next.Address && last.Writes == next.Writes && last.At == next.At && last.strong == next.strong &&
			last.followsWait == next.followsWait {
			last.Size += next.Size
			last.changes, last.signals = last.changes || next.changes, last.signals || next.signals
			return accesses
		}
	}
	return append(accesses, next)
}

// work is a launch, a copy or the like, at its place in a stream.
type work struct {
	// name is as in "the copy", and shape is a launch's extents.
	name, shape string
	// id is the case that its findings belong to.
	id     caseID
	site   Site
	stream *Stream
	time   uint64
	// strong has its strong accesses.
	strong []Access
	// mayTalkToHost is true for a kernel that has the means to tell the host when its results are ready.
	mayTalkToHost bool
	// hasRace is true for a kernel that failed by a race, which accounts for the undefined values that it read.
	hasRace bool
	// overlaps counts the kernels directly before it in its stream that may not have ended when it starts.
	overlaps   uint64
	dependence dependence
}

func (w *work) describe() string {
	return fmt.Sprintf("%s%s was issued to %v%s", w.name, w.shape, w.stream, w.site.phrase())
}

func (w *work) isIn(c *clock.Clock) bool { return w.time <= c.Time(w.stream.number) }

// use is the accesses of some work to one allocation, in order of address.
type use struct {
	work     *work
	accesses []Access
	writes   bool
}

// mostUses bounds the history of an allocation in one stream.
const mostUses = 1024

// start gives work its place in a stream.
func (m *Machine) start(s *Stream, name string) *work {
	m.enqueue(s, nil)
	return &work{name: name, id: m.hostCase(), site: m.site, stream: s, time: s.after.Time(s.number)}
}

// finish holds the accesses of some work, which are in order of address, against those of other streams.
// A dependent launch also has its earlyReads, which later accesses may have hidden.
func (m *Machine) finish(w *work, accesses []Access, earlyReads ...Access) {
	for len(accesses) > 0 {
		a := m.near(accesses[0].Address)
		count := slices.IndexFunc(accesses, func(access Access) bool { return access.Address > a.Address+uint64(a.Size) })
		if count < 0 {
			count = len(accesses)
		}
		own := use{work: w, accesses: accesses[:count]}
		own.writes = slices.ContainsFunc(own.accesses, func(access Access) bool { return access.Writes })
		accesses = accesses[count:]
		if a.isWithdrawn {
			m.reportStray(a, w, own.accesses[0], "has been freed")
			continue
		}
		if own.writes && w.shape != "" && a.region.Space == ptx.Const {
			write := slices.IndexFunc(own.accesses, func(access Access) bool { return access.Writes })
			m.reportStray(a, w, own.accesses[write], "only the host may write")
		}
		a.forget(m.awaited)
		m.compareAll(a, a.usesAfter(w.stream.after), own)
		if w.overlaps > 0 {
			earlier := w.overlapped(a.history[w.stream])
			m.compareAll(a, earlier, own.without(func(access Access) bool { return access.followsWait }))
			m.compareAll(a, earlier, use{work: w, accesses: earlyReads})
		}
		m.remember(a, own)
	}
}

// reportStray records an access within an allocation that is not to be had.
func (m *Machine) reportStray(a *Allocation, w *work, access Access, why string) {
	place := a.region.Describe(a.offsetOf(access.Address))
	m.record(w.id, result.Finding{
		Kind: result.OutOfBounds, File: access.At.File, Line: access.At.Line, Details: []string{w.describe()},
		Message: fmt.Sprintf("%s %s %s, which %s", w.name, access.action(), place, why),
	})
}

func (m *Machine) remember(a *Allocation, u use) {
	if a.history == nil {
		a.history = map[*Stream][]use{}
	}
	uses := a.history[u.work.stream]
	// What does not follow an earlier use does not follow a later one of the same stream either.
	const recent = 8
	for i := len(uses) - 1; i >= max(len(uses)-recent, 0); i-- {
		if slices.Equal(uses[i].accesses, u.accesses) {
			uses = slices.Delete(uses, i, i+1)
		}
	}
	if len(uses) == mostUses {
		if m.streams > 0 {
			m.Note(fmt.Sprintf("races were looked for only with a stream's last %d uses of an allocation", mostUses))
		}
		m.handOver(a, uses[0])
		uses = uses[1:]
	}
	a.history[u.work.stream] = append(uses, u)
	if a.Kind.isShared() {
		m.inFlight[a], a.reopened = true, nil
	}
}

// forget drops the uses that a clock has, and returns them.
func (a *Allocation) forget(ended *clock.Clock) (dropped []use) {
	for _, s := range a.streams() {
		uses := a.history[s]
		count := countIn(uses, ended)
		dropped, a.history[s] = append(dropped, uses[:count]...), uses[count:]
		if count == len(uses) {
			delete(a.history, s)
		}
	}
	return dropped
}

// usesAfter lists the uses that a clock lacks.
func (a *Allocation) usesAfter(known *clock.Clock) (uses []use) {
	for _, s := range a.streams() {
		uses = append(uses, a.history[s][countIn(a.history[s], known):]...)
	}
	return uses
}

func countIn(uses []use, c *clock.Clock) int {
	return sort.Search(len(uses), func(i int) bool { return !uses[i].work.isIn(c) })
}

func (a *Allocation) streams() []*Stream {
	return slices.SortedFunc(maps.Keys(a.history), func(a, b *Stream) int { return cmp.Compare(a.number, b.number) })
}

func sortedByAddress(set map[*Allocation]bool) []*Allocation {
	return slices.SortedFunc(maps.Keys(set), func(a, b *Allocation) int { return cmp.Compare(a.Address, b.Address) })
}

// eachOverlap visits the pairs of accesses that share bytes.
func eachOverlap(these, those []Access, visit func(this, that Access)) {
	for len(these) > 0 && len(those) > 0 {
		this, that := these[0], those[0]
		if this.Address < that.end() && that.Address < this.end() {
			visit(this, that)
		}
		if this.end() < that.end() {
			these = these[1:]
		} else {
			those = those[1:]
		}
	}
}

// maySignal reports whether two kernels share a flag or a lock, with which they may order their other accesses.
func maySignal(a, b *work) (found bool) {
	eachOverlap(a.strong, b.strong, func(this, that Access) { found = found || this.signals || that.signals })
	return found
}

func (m *Machine) compareAll(a *Allocation, earlier []use, later use) {
	for _, u := range earlier {
		if u.writes || later.writes {
			m.compare(a, u, later)
		}
	}
}

// compare reports a race between two uses that nothing orders.
func (m *Machine) compare(a *Allocation, earlier, later use) {
	var first, second *Access
	harmful := false
	eachOverlap(earlier.accesses, later.accesses, func(this, that Access) {
		if harmful || !this.Writes && !that.Writes || this.strong && that.strong {
			return
		}
		harmful = that.changes || this.changes && (!that.Writes || this.verb != "")
		if harmful || first == nil {
			first, second = new(this), new(that)
		}
	})
	if first == nil {
		return
	}
	if maySignal(earlier.work, later.work) {
		m.Note("races were not looked for between kernels that share a flag or a lock")
		return
	}
	f := result.Finding{Kind: result.Race, File: second.At.File, Line: second.At.Line}
	id, where := later.work.id, ""
	if first.At.Line != 0 {
		where = fmt.Sprintf(" at %v", first.At)
		if second.At.Line == 0 {
			id, f.File, f.Line = earlier.work.id, first.At.File, first.At.Line
		}
	}
	advice := "record an event after the first, and have the stream of the second wait for it"
	if earlier.work.stream == later.work.stream {
		advice = "the second is a programmatic dependent launch, so it must call cudaGridDependencySynchronize first"
	} else {
		where += " in another stream"
	}
	f.Message = fmt.Sprintf("%s %s %s, which %s %s%s, and nothing orders the two",
		later.work.name, second.action(), a.region.Describe(a.offsetOf(max(first.Address, second.Address))),
		earlier.work.name, first.action(), where)
	if !harmful {
		f.Kind, f.Warning = result.SameValueRace, true
		f.Message += "; the value is the same in either order"
	}
	f.Details = []string{earlier.work.describe(), later.work.describe(), plain.Hint("%s", advice)}
	m.record(id, f)
}
