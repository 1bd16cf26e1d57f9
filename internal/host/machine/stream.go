package machine

import (
	"fmt"
	"time"

	"github.com/kspec-go/kspec/internal/emu/race/clock"
)

// Stream is a queue of work.
type Stream struct {
	// number is 0 for the legacy default stream.
	number      uint64
	nonBlocking bool
	// after has the work that whatever comes next in the stream will follow.
	after      *clock.Clock
	lastLaunch *work
}

func (s *Stream) String() string {
	if s.number == 0 {
		return "the default stream"
	}
	return fmt.Sprintf("stream %d", s.number)
}

// Legacy returns the legacy default stream, which waits for all blocking streams, as they wait for it.
func (m *Machine) Legacy() *Stream { return m.legacy }

// NewStream returns a stream. A thread's own default stream is a blocking one.
func (m *Machine) NewStream(nonBlocking bool) *Stream {
	m.streams++
	return &Stream{number: m.streams, nonBlocking: nonBlocking}
}

// enqueue takes the next place in a stream, which also follows what a clock has.
func (m *Machine) enqueue(s *Stream, also *clock.Clock) {
	after := s.after.Join(m.awaited).Join(also)
	switch {
	case s == m.legacy:
		after = after.Join(m.blocking)
	case !s.nonBlocking:
		after = after.Join(m.legacy.after)
	}
	s.after = after.With(s.number, after.Time(s.number)+1)
	if !s.nonBlocking {
		m.blocking = m.blocking.Join(s.after)
	}
	m.issued = m.issued.Join(s.after)
	m.now += time.Microsecond
}

// Event is a place in a stream.
type Event struct {
	after *clock.Clock
	at    time.Duration
}

// Record returns an event that follows all of a stream's work so far.
func (m *Machine) Record(s *Stream) *Event {
	m.enqueue(s, nil)
	return m.End(s)
}

// End returns the end of a stream's latest work. Unlike Record it takes no place in the stream, and so does not
// come between a launch and its programmatic dependent.
func (m *Machine) End(s *Stream) *Event { return &Event{s.after, m.now} }

// Wait has a stream's later work follow an event. One that is nil was never recorded, and has no effect.
func (m *Machine) Wait(s *Stream, e *Event) {
	if e != nil {
		m.enqueue(s, e.after)
	}
}

// Elapsed makes up the time from one event to another.
func (m *Machine) Elapsed(from, to *Event) time.Duration {
	m.Note("the times between events are made up, and say nothing of a GPU's speed")
	return to.at - from.at
}

// SyncStream has the host wait for a stream.
func (m *Machine) SyncStream(s *Stream) error {
	if s == m.legacy {
		return m.await(m.blocking)
	}
	return m.await(s.after)
}

// SyncEvent has the host wait for an event, which may be nil.
func (m *Machine) SyncEvent(e *Event) error {
	if e == nil {
		return nil
	}
	return m.await(e.after)
}

// SyncDevice has the host wait for all work.
func (m *Machine) SyncDevice() error { return m.await(m.issued) }

// Callback comes before a function of the host runs in a stream. That may tell any thread that the stream has come so
// far, so it counts as waiting for it.
func (m *Machine) Callback(s *Stream) error {
	if err := m.SyncEvent(m.Record(s)); err != nil {
		return err
	}
	return m.Settle()
}

func (m *Machine) await(work *clock.Clock) error {
	m.awaited = m.awaited.Join(work)
	for _, a := range sortedByAddress(m.inFlight) {
		for _, u := range a.forget(m.awaited) {
			m.inFlight[a] = true
			m.handOver(a, u)
		}
	}
	printed := m.printed.String()
	if printed == "" {
		return nil
	}
	m.printed.Reset()
	return m.host.Print(printed)
}
