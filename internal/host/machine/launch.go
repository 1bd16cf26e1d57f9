package machine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

// Outcome is how a launch went. Its findings have been recorded.
type Outcome struct {
	// Refused is true for a launch that a GPU would not start.
	Refused bool
	// Ended is the kind of fault that would have ended it on a GPU too, if there was one.
	// After any other the launch goes on as hardware would.
	Ended result.Kind
	// Repeated is true if it was skipped, since it had run before on the same arguments and memory.
	Repeated bool
	// Work counts warp instructions.
	Work int64
	// Accesses are those to global memory, in order of address.
	Accesses []Access
	Findings []result.Finding

	printed string
	// earlyReads are those that come before the kernel's wait for the launch before it.
	earlyReads []Access
}

// Launch runs a kernel in a stream. The arguments' bytes hold addresses of the machine.
func (m *Machine) Launch(s *Stream, module *Module, launch device.Launch) (*Outcome, error) {
	return m.launch(m.start(s, ""), module, launch)
}

// LaunchDependent is Launch for a kernel that may start before the one before it has ended, and is to wait for it itself.
func (m *Machine) LaunchDependent(s *Stream, module *Module, launch device.Launch) (*Outcome, error) {
	w := m.start(s, "")
	if s.lastLaunch != nil && s.lastLaunch.time == w.time-1 {
		w.overlap(s.lastLaunch)
	}
	return m.launch(w, module, launch)
}

func (m *Machine) launch(w *work, module *Module, launch device.Launch) (*Outcome, error) {
	launch.Module, launch.Timeout = module.source, math.MaxInt64
	m.launches++
	w.stream.lastLaunch, w.dependence = w, module.traitsOf(launch.Entry).dependence
	w.id = m.ledger.kernelCase(module.source, launch.Entry)
	w.name = fmt.Sprintf("launch %d", m.launches)
	w.shape = fmt.Sprintf(", %s<<<%v, %v>>>,", shortName(w.id.name), launch.Grid, launch.Block)
	id := m.caseOf(w.id)
	defer m.ledger.running(id, shortName(w.id.name))()

	outcome, err := m.runOrRepeat(w, module, &launch)
	if outcome != nil {
		err = cmp.Or(m.excuse(w.stream, outcome), err)
		for _, f := range outcome.Findings {
			f.Details = append(slices.Clip(f.Details), w.describe())
			if f.Kind == outcome.Ended {
				f.Details = append(f.Details, m.suspects(&launch, f.Kind)...)
			}
			m.record(w.id, f)
			w.hasRace = w.hasRace || !f.Warning && (f.Kind == result.Race || f.Kind == result.WarpLockstep)
		}
	}
	if err != nil {
		err = fmt.Errorf("%s%s%s did not finish: %w", w.name, w.shape, w.site.phrase(), err)
		m.ledger.refuse(id, err)
		return nil, recorded{err}
	}
	m.ledger.count(id, outcome)
	m.printed.WriteString(outcome.printed)
	const instructionsPerNanosecond = 100
	m.now += time.Duration(outcome.Work / instructionsPerNanosecond)
	w.mayTalkToHost = module.traitsOf(launch.Entry).hasSystemScope
	return outcome, m.publish(w, outcome)
}

func (m *Machine) runOrRepeat(w *work, module *Module, launch *device.Launch) (*Outcome, error) {
	for _, a := range m.registered {
		data := make([]byte, a.Size)
		if err := m.host.Read(a.Address, data); err != nil {
			return nil, err
		}
		a.region.Write(0, data)
	}
	key := keyOf(module, launch)
	earlier := m.repeats.find(key)
	if earlier != nil && earlier.effect != nil && earlier.effect.Repeat() {
		m.ledger.cover(m.caseOf(w.id), earlier.coverage)
		return earlier.outcome, nil
	}
	// Most launches never come again, so only the second is kept.
	run, err := m.run(w, module, launch, earlier != nil)
	if err == nil && run.outcome.Ended == "" {
		m.repeats.keep(key, run)
	}
	return run.outcome, err
}

// run has the emulator go on after every fault that it can, so that one fault does not hide the rest of a program.
func (m *Machine) run(w *work, module *Module, launch *device.Launch, keepsEffect bool) (run pastLaunch, err error) {
	loaded, err := module.current()
	if err != nil {
		return run, err
	}
	var faults sync.Map
	launch.Emulation = device.Emulation{Cover: true, Tolerate: func(f result.Finding) bool {
		faults.Store(placeOf(f), true)
		return true
	}}
	var accesses []Access
	early := earlyReads{sites: w.dependence.early, seen: map[Access]bool{}}
	m.space.Launch, m.space.OnRead = w, nil
	if w.dependence.waits {
		m.space.OnRead = early.note
	}
	m.emulator.Inspect = func(detector *race.Detector) {
		accesses = m.accesses(detector, w.dependence)
		if keepsEffect {
			run.effect = m.space.Effect(mostRepeatBytes)
		}
	}
	ran, err := loaded.Launch(m.ctx, launch)
	if errors.Is(err, memory.ErrTouchedTooMuch) {
		err = fmt.Errorf("%w; use smaller sizes, or raise --memory", err)
	}
	if ran == nil {
		return run, err
	}
	run.coverage = ran.Coverage
	run.outcome = &Outcome{Work: ran.Work, Accesses: accesses, Findings: ran.Findings, printed: ran.Printed, earlyReads: early.inOrder()}
	for i := range ran.Findings {
		if _, isFault := faults.Load(placeOf(ran.Findings[i])); isFault {
			ran.Findings[i].Warning = false
		}
	}
	if ran.CutShort && err == nil {
		run.outcome.Ended = fatalKind(ran.Findings)
		run.outcome.Refused = run.outcome.Ended == result.BadLaunch
	}
	if run.outcome.Refused {
		run.outcome.Ended, run.effect = "", nil
	}
	m.ledger.cover(m.caseOf(w.id), ran.Coverage)
	return run, err
}

// place is all by which the emulator asks whether a fault is tolerated.
type place struct {
	kind result.Kind
	at   ptx.Position
}

func placeOf(f result.Finding) place { return place{f.Kind, ptx.Position{File: f.File, Line: f.Line}} }

// fatalKind is that of the finding which is most likely to have ended a launch.
func fatalKind(findings []result.Finding) result.Kind {
	kinds := []result.Kind{result.BadLaunch, result.Assert, result.Hang, result.DeviceFault, result.OutOfBounds}
	for _, kind := range kinds {
		if slices.ContainsFunc(findings, func(f result.Finding) bool { return f.Kind == kind }) {
			return kind
		}
	}
	return result.DeviceFault
}

func (m *Machine) accesses(detector *race.Detector, kernel dependence) (accesses []Access) {
	m.space.EachAccess(func(r *memory.Region, offset int64, run race.Run, changes bool) {
		site := detector.Site(run.Access)
		accesses = appendAccess(accesses, Access{
			Address: r.Address + uint64(offset) + uint64(run.At), Size: int64(run.End - run.At),
			At: site.At, Writes: run.Writes, changes: changes,
			followsWait: kernel.waits && !kernel.early[accessSite{site.At, site.Caller}],
			strong:      site.Strong || site.Volatile,
			signals:     site.Spins || site.Observes || site.Volatile || site.Strong && !site.Writes,
		})
	})
	return accesses
}

var errMayWait = errors.New("it waits for memory that the host or another stream may be meant to write, " +
	"but kspec runs each launch to its end before the host goes on")

// excuse takes back a fault that may be of kspec's making, and returns why the launch is then not judged.
func (m *Machine) excuse(s *Stream, outcome *Outcome) (err error) {
	othersMayWrite := func(access Access) bool {
		kind := m.near(access.Address).Kind
		return access.signals && (s != m.legacy || kind.isShared() || kind == Registered)
	}
	switch {
	case outcome.Ended == result.Hang && slices.ContainsFunc(outcome.Accesses, othersMayWrite):
		err = errMayWait
	case outcome.Ended == result.OutOfBounds && m.starved:
		err = errStarved
	default:
		return nil
	}
	outcome.Findings = slices.DeleteFunc(outcome.Findings, func(f result.Finding) bool { return f.Kind == outcome.Ended })
	return err
}

// publish holds a launch's accesses against other streams, and passes on its writes to registered memory.
func (m *Machine) publish(w *work, outcome *Outcome) error {
	for _, access := range outcome.Accesses {
		if !access.strong && (len(m.registered) == 0 || inArena(access.Address)) {
			continue
		}
		a := m.near(access.Address)
		if access.strong {
			w.strong = append(w.strong, access)
			w.mayTalkToHost = w.mayTalkToHost || access.signals && a.Kind.isShared()
		}
		if a.Kind == Registered && access.Writes {
			m.observe(a, access.Address, access.Size, "is in the host's registered memory")
			if err := m.host.Write(access.Address, a.region.Bytes(a.offsetOf(access.Address), access.Size)); err != nil {
				return err
			}
		}
	}
	m.finish(w, outcome.Accesses, outcome.earlyReads...)
	return nil
}
