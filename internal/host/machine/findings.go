package machine

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
)

// StartCase makes all that follows, up to EndCase, part of a test's case in place of those of its kernels.
func (m *Machine) StartCase(name, file string, line int) { m.test = &caseID{name, file, line} }

// Ending is what a test's runner says of it. Both reasons are empty if it passed.
type Ending struct{ Failure, Skip string }

// EndCase undoes StartCase. A test that launched nothing counts as skipped.
func (m *Machine) EndCase(ending Ending) {
	if m.test == nil {
		return
	}
	if starved := m.ledger.Starved(); ending.Failure != "" && m.starved {
		m.Refuse(starved)
	}
	m.ledger.update(*m.test, func(e *entry) { e.ending = ending })
	m.test, m.starved = nil, false
}

// hostCase is the case of what no kernel is to blame for.
func (m *Machine) hostCase() caseID { return caseID{name: "the host's code of " + m.program} }

func (m *Machine) caseOf(id caseID) caseID {
	if m.test != nil {
		return *m.test
	}
	return id
}

// Report records a finding. One that names no file is placed where the host's code made the call at hand.
func (m *Machine) Report(f result.Finding) { m.record(m.hostCase(), f) }

// TakeFindings returns the findings since it was last called, as the report has them.
func (m *Machine) TakeFindings() []result.Finding {
	found := m.found
	m.found = nil
	return found
}

// Note adds to what the report says was left out.
func (m *Machine) Note(text string) { m.ledger.Note(text) }

// recorded is an error that a case has already.
type recorded struct{ error }

func (r recorded) Unwrap() error { return r.error }

// Refuse records why a call could not be judged.
func (m *Machine) Refuse(err error) {
	if _, isRecorded := errors.AsType[recorded](err); !isRecorded {
		m.ledger.refuse(m.caseOf(m.hostCase()), err)
	}
}

func (m *Machine) fault(kind result.Kind, format string, args ...any) {
	m.Report(result.Finding{Kind: kind, Message: fmt.Sprintf(format, args...)})
}

var errStarved = errors.New("it uses a wild pointer, which may be that of the allocation that --memory refused")

// invalid records a fault for which CUDA refuses a call, and returns that error.
func (m *Machine) invalid(kind result.Kind, format string, args ...any) error {
	if m.starved && kind == result.BadCall {
		m.Refuse(fmt.Errorf("a call%s failed: %w", m.site.phrase(), errStarved))
	} else {
		m.fault(kind, format, args...)
	}
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

func (m *Machine) record(id caseID, f result.Finding) {
	if f.File == "" {
		lines := m.site.lines()
		if len(lines) > 0 {
			f.File, f.Line = lines[0].File, lines[0].Line
		}
		hasCallers := func(detail string) bool { return strings.HasSuffix(detail, m.site.phrase()) }
		if len(lines) > 1 && !slices.ContainsFunc(f.Details, hasCallers) {
			f.Details = append(slices.Clip(f.Details), "that is"+m.site.phrase())
		}
	}
	f.Details = append(slices.Clip(f.Details), m.allocationsIn(f)...)
	if m.Command != "" && m.test == nil {
		f.Details = append(f.Details, "the process was "+m.Command)
	}
	f = m.ledger.add(m.caseOf(id), f)
	if !slices.ContainsFunc(m.found, func(other result.Finding) bool { return isSame(f, other) }) {
		m.found = append(m.found, f)
	}
}

var allocationName = regexp.MustCompile(`\ballocation (\d+)`)

// allocationsIn says where the host's code made and freed each allocation that a finding names.
func (m *Machine) allocationsIn(f result.Finding) (details []string) {
	for _, match := range allocationName.FindAllStringSubmatch(f.Message+"\n"+strings.Join(f.Details, "\n"), -1) {
		number, _ := strconv.Atoi(match[1])
		if number < 1 || number > len(m.numbered) {
			continue
		}
		a := m.numbered[number-1]
		detail := fmt.Sprintf("%s is %d bytes of %v", match[0], a.Size, a.Kind)
		if made := a.madeAt.phrase(); made != "" {
			detail += ", made" + made
		}
		if freed := a.freedAt.phrase(); freed != "" {
			detail += "; it was freed" + freed
		}
		if !slices.Contains(details, detail) {
			details = append(details, detail)
		}
	}
	return details
}
