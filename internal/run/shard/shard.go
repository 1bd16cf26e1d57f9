// Package shard splits the cases of a run among machines, and merges their results again.
package shard

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
)

// MaxCount is the most shards that a run can have.
const MaxCount = 10_000

// Shard is part Index of Count, from 1. The zero value is a run that is not split.
type Shard struct{ Index, Count int }

// Parse reads "I/N". Blank text is the zero Shard.
func Parse(text string) (Shard, error) {
	if strings.TrimSpace(text) == "" {
		return Shard{}, nil
	}
	left, right, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(left))
	count, countErr := strconv.Atoi(strings.TrimSpace(right))
	switch {
	case indexErr != nil || countErr != nil:
		return Shard{}, errors.New("a shard is written I/N, as in 1/4")
	case count < 1 || count > MaxCount:
		return Shard{}, fmt.Errorf("a run has from 1 to %d shards", MaxCount)
	case index < 1 || index > count:
		return Shard{}, fmt.Errorf("shards count from 1, so these are 1/%d to %[1]d/%[1]d", count)
	}
	return Shard{index, count}, nil
}

// String is "I/N", or "" for a run that is not split.
func (s Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Has reports whether a case belongs to the shard. That depends on its name alone, so adding a case moves no other.
func (s Shard) Has(name string) bool {
	if s.Count == 0 {
		return true
	}
	sum := sha256.Sum256([]byte(name))
	return binary.BigEndian.Uint64(sum[:])%uint64(s.Count) == uint64(s.Index-1)
}

// Split deals a run's cases to a shard, and remembers them for its report.
type Split struct {
	Shard Shard
	// Lane names the kind of machine, where the same cases run on several.
	Lane string
	// Flags are those that decide the results.
	Flags []string

	own map[string]bool
}

// Take notes a case of the whole run, and reports whether this shard is to run it.
func (s *Split) Take(name string) bool { return s.TakeWith(name, name) }

// TakeWith is Take for a case that must run beside all others of its group.
func (s *Split) TakeWith(name, group string) bool {
	if s.own == nil {
		s.own = map[string]bool{}
	}
	s.own[name] = s.Shard.Has(group)
	return s.own[name]
}

// Idle reports whether the run has cases, but none for this shard.
func (s *Split) Idle() bool {
	return len(s.own) > 0 && !slices.Contains(slices.Collect(maps.Values(s.own)), true)
}

// Record writes the lane, the shard and its plan into a report. The columns are those that the run was to fill.
func (s *Split) Record(report *result.Report, columns []string) {
	report.Lane, report.Shard = s.Lane, s.Shard.String()
	if s.Shard.Count == 0 {
		return
	}
	report.Plan = &result.Plan{Total: len(s.own), Flags: s.Flags, Devices: columns}
	digest := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(s.own)) {
		fmt.Fprintf(digest, "%q", name)
		if s.own[name] {
			report.Plan.Own++
		}
	}
	report.Plan.Digest = fmt.Sprintf("%.8x", digest.Sum(nil))
}
