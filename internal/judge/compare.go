// Package judge compares a kernel's output with what it should be, and explains how they differ.
//
// A comparison has three stages. Pieces of the tensor are scanned on all cores (scan.go). Their tallies are merged in
// order (this file, stats.go, truncation.go). Only a failure is then explained (where.go, cause.go, words.go).
//
// Things that cannot be compared are an error, never a mismatch, so that a negated assertion cannot pass on misuse.
package judge

import (
	"fmt"
	"slices"
	"sync"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/numeric/parallel"
)

// Compare judges got against a reference.
func Compare(got *fixtures.Tensor, want *fixtures.Reference, rule Rule) (*Comparison, error) {
	return (&job{got: got, want: want, rule: rule}).run()
}

// CompareTensors judges got against another tensor, in any layout. The default rule is then torch's tolerance.
func CompareTensors(got, want *fixtures.Tensor, rule Rule) (*Comparison, error) {
	return (&job{got: got, want: fixtures.Values(want), wantTensor: want, rule: rule}).run()
}

// ComparePart judges some elements of an output that is too large to hold. Whatever its own shape,
// got holds those from the flat, row-major position start on. Indices are reported in the reference's shape.
func ComparePart(got *fixtures.Tensor, start int, want *fixtures.Reference, rule Rule) (*Comparison, error) {
	return (&job{got: got, want: want, rule: rule, start: start, part: true}).run()
}

// PieceLen is how many elements of a reference are computed at a time: a few thousand, in whole rows if need be.
func PieceLen(r *fixtures.Reference) int {
	if r.ByRow {
		return parallel.PieceOfRows(r.Shape.Cols())
	}
	return parallel.Piece
}

// job is one comparison. Positions count from got's first element, which is number start of the reference.
type job struct {
	got        *fixtures.Tensor
	want       *fixtures.Reference
	wantTensor *fixtures.Tensor
	rule       Rule
	start      int
	part       bool

	gotValues *fixtures.Reference
}

func (j *job) run() (*Comparison, error) {
	if err := j.prepare(); err != nil {
		return nil, fmt.Errorf("cannot compare: %w", err)
	}
	n, length := j.got.Len(), PieceLen(j.want)
	tallies := make([]tally, (n+length-1)/length)
	var (
		lock     sync.Mutex
		scanners []*scanner
	)
	parallel.Ranges(n, length, func() func(int, int) {
		s := newScanner(j, min(n, length))
		lock.Lock()
		defer lock.Unlock()
		scanners = append(scanners, s)
		return func(from, to int) { s.scan(from, to, &tallies[from/length]) }
	})
	for _, s := range scanners[1:] {
		scanners[0].histogram.merge(&s.histogram)
		scanners[0].probe.merge(s.probe)
	}
	c := j.conclude(tallies, scanners[0])
	for _, s := range scanners {
		s.release()
	}
	return c, nil
}

func (j *job) prepare() (err error) {
	j.gotValues = fixtures.Values(j.got)
	if err := j.gotValues.Err(); err != nil {
		return err
	}
	if err := j.want.Err(); err != nil {
		return err
	}
	switch {
	case j.got.DType != j.want.DType:
		return fmt.Errorf("got %v, but want %v", j.got.DType, j.want.DType)
	case !j.part && !slices.Equal(j.got.Shape, j.want.Shape):
		return fmt.Errorf("got shape %v, but want %v", j.got.Shape, j.want.Shape)
	case j.start < 0 || j.start > j.want.Shape.Len()-j.got.Len():
		return fmt.Errorf("shape %v has no %d elements from %d on", j.want.Shape, j.got.Len(), j.start)
	}
	j.want = j.want.Following(j.got, j.start)
	j.rule, err = j.rule.resolve(j.want)
	return err
}

func (j *job) conclude(tallies []tally, s *scanner) *Comparison {
	c := &Comparison{
		DType: j.want.DType, Shape: j.want.Shape, Rule: j.rule.describe(j.want.Op), isBitwise: j.rule.kind == byBits,
		Tight: s.probe.settled(), Stats: newStats(tallies, &s.histogram),
	}
	if j.rule.kind == byDefault {
		c.Slack = s.probe.weakness()
	} else {
		c.Weakness = s.probe.weakness()
	}
	c.ulps = s.histogram.coarse(c.Stats.MaxULP)
	var rounding roundingTally
	measured := 0
	for i := range tallies {
		t := &tallies[i]
		c.addSkipped(t)
		measured += t.measured
		rounding.merge(&t.rounding)
		if t.wrong != nil {
			c.Mismatches += t.wrong.count
			if c.Worst == nil || t.wrong.worst.worseThan(c.Worst) {
				c.Worst = &t.wrong.worst
			}
		}
	}
	c.Compared = j.got.Len() - c.Skipped
	c.Stats.NonFinite = c.Compared - measured

	if c.Mismatches > 0 {
		c.Where, c.errorMap = j.where(tallies), j.errorMap(tallies)
		c.Cause = j.cause(tallies, c.Worst)
	} else {
		c.Cause, c.Worst = rounding.truncation(j.want)
		c.Truncated = c.Worst != nil
	}
	if c.Worst != nil {
		c.Worst.Index = c.Shape.Index(c.Worst.Flat)
	}
	return c
}
