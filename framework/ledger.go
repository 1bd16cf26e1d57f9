package framework

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/launch"
)

// ledger gathers what a case's launches and matchers show. An error stays open in it until a matcher expects it,
// so a spec cannot pass by dropping one.
type ledger struct {
	mu     sync.Mutex
	replay string
	// entry holds the warnings and measurements. Faults join it when the case ends.
	entry result.Case
	open  []error
	// file is the source of the latest kernel. A mismatch is attributed to it, unless its tensor is among origins.
	file    string
	origins map[*fixtures.Tensor]origin
	// sources are the files of all kernels that were launched.
	sources []string
	// ran is true once a launch has been tried.
	ran bool
	// devices has the case's device, once that is open.
	devices []result.Device
}

// origin is the file of the kernel that wrote a tensor, and what that calls it.
type origin struct{ file, name string }

var unnamed = origin{name: "output"}

func (l *ledger) originOf(t *fixtures.Tensor) origin {
	return cmp.Or(l.origins[t], origin{l.file, unnamed.name})
}

// update changes the running case's ledger. Matchers also work outside a case, where there is none.
func update(change func(*ledger)) {
	if r := suite.current.Load(); r != nil {
		r.ledger.mu.Lock()
		defer r.ledger.mu.Unlock()
		change(r.ledger)
	}
}

func (l *ledger) launched(record launch.Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ran = true
	if record.Kernel != nil {
		l.file = record.Kernel.File()
		l.sources = slices.AppendSeq(append(l.sources, l.file), maps.Keys(record.Kernel.Sources))
		for t, name := range record.Written {
			l.origins[t] = origin{l.file, name}
		}
		if record.Kernel.Compiler != nil {
			l.entry.Compiler = record.Kernel.Compiler
		}
	}
	l.entry.Printed += record.Printed
	l.warn(record.Findings)
	l.note(record.Err)
}

// note opens an error, unless it is nil or open already.
func (l *ledger) note(err error) {
	if err != nil && !slices.ContainsFunc(l.open, func(open error) bool { return errors.Is(err, open) }) {
		l.open = append(l.open, err)
	}
}

// unjudged notes why the running case cannot be judged, and returns that.
func unjudged(err error) error {
	update(func(l *ledger) { l.note(err) })
	return err
}

func (l *ledger) warn(findings []result.Finding) {
	for _, f := range findings {
		known := slices.ContainsFunc(l.entry.Findings, func(old result.Finding) bool { return old.String() == f.String() })
		if f.Warning && !known {
			l.entry.Findings = append(l.entry.Findings, f)
		}
	}
}

// settle closes the errors that a matcher expected.
func (l *ledger) settle(expected error) {
	l.open = slices.DeleteFunc(l.open, func(err error) bool { return errors.Is(expected, err) })
}

// problems splits the open errors into the kernel's faults and the reason why it was not judged.
func (l *ledger) problems() (faults []result.Finding, reason error) {
	for _, err := range l.open {
		fault, ok := errors.AsType[*gpu.Fault](err)
		if !ok {
			reason = errors.Join(reason, err)
			continue
		}
		for _, f := range fault.Findings {
			if !f.Warning {
				faults = append(faults, f)
			}
		}
	}
	return faults, reason
}

// faultDump is how Gomega starts to show the error of a launch, which tells less than its findings alone.
var faultDump = regexp.MustCompile(`(?m)^(?:Expected success, but got an error|Unexpected [^\n]*):\n\s*<\*gpu\.Fault`)

// explain completes the message of a failure. One that comes before any launch cannot be the kernel's.
func (l *ledger) explain(message string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.ran && len(l.open) == 0 {
		l.note(errors.New("the spec failed before any launch\n" + message))
	}
	if faults, reason := l.problems(); judge.Status(faults, reason) == result.Error {
		message = "not judged: " + reason.Error()
	} else if at := faultDump.FindStringIndex(message); at != nil && faults != nil {
		message = message[:at[0]] + (&gpu.Fault{Findings: faults}).Error()
	}
	return message + replayPrefix + l.replay
}

// unexpected is the failure of a case that ended with open errors, or "".
func (l *ledger) unexpected() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.open) == 0 {
		return ""
	}
	return errors.Join(l.open...).Error() + "\nThe spec went on after this. If it is meant to happen, expect it with HaveFinding."
}

// close gives the case's result. A pass is only the ledger's view: Ginkgo may know of an assertion that failed.
func (l *ledger) close() *result.Report {
	l.mu.Lock()
	defer l.mu.Unlock()
	entry := l.entry
	faults, reason := l.problems()
	entry.Findings = append(faults, entry.Findings...)
	for i := range entry.Findings {
		entry.Findings[i].Replay = l.replay
	}
	judge.Conclude(&entry, reason)
	return &result.Report{Devices: l.devices, Cases: []result.Case{entry}, Digests: front.Digests(l.sources)}
}
