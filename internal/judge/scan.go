package judge

import (
	"bytes"
	"math"
	"slices"
	"sync"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/numeric/avx"
	"github.com/kspec-go/kspec/internal/numeric/floats"
)

// tally is what the scan of one piece found.
type tally struct {
	// measured counts the elements whose error is finite, and sumULP adds those errors.
	measured          int
	skipped           [skipReasons]int
	sumULP            float64
	maxULP, boundUsed float64
	rounding          roundingTally
	// wrong is nil if all match.
	wrong *mismatches
}

// mismatches are those of one piece.
type mismatches struct {
	count int
	worst Element
	// marks has a bit for each element, from the flat position first on.
	marks []uint64
	first int
	// examples are the first few.
	examples []Element
}

const examplesPerPiece = 64

// scanner is one worker's scratch space, and the counts that can be added up in any order.
type scanner struct {
	*job
	format    floats.Format
	histogram histogram
	probe     weakProbe

	// The piece in hand, which starts at the flat position first. Storage holds all its floats.
	first       int
	gots, wants fixtures.Expected
	storage     []float64
}

// scannerPool saves small comparisons, which come by the thousand, most of their time.
var scannerPool = sync.Pool{New: func() any { return new(scanner) }}

func newScanner(j *job, length int) *scanner {
	s := scannerPool.Get().(*scanner)
	parts := 3
	if j.want.DType.Size() == 8 {
		parts = 5
	}
	*s = scanner{job: j, format: formatOf(j.want.DType), storage: slices.Grow(s.storage[:0], parts*length)}
	return s
}

func (s *scanner) release() {
	s.job = nil
	scannerPool.Put(s)
}

// formatOf gives integers a format whose steps are all 1.
func formatOf(dtype fixtures.DType) floats.Format {
	if format, found := floats.Named[dtype.String()]; found {
		return *format
	}
	return floats.Format{MinStep: 1}
}

// load evaluates got and the reference from one position to another.
func (s *scanner) load(from, to int) {
	n := to - from
	part := func(k int) []float64 { return s.storage[k*n : (k+1)*n : (k+1)*n] }
	s.first = s.start + from
	s.gots, s.wants = fixtures.Expected{Value: part(0)}, fixtures.Expected{Value: part(1), Bound: part(2)}
	if s.want.DType.Size() == 8 {
		s.gots.Rest, s.wants.Rest = part(3), part(4)
		clear(s.storage[3*n : 5*n])
	}
	s.gotValues.Eval(from, s.gots)
	s.want.Eval(s.first, s.wants)
}

func (s *scanner) scan(from, to int, t *tally) {
	s.load(from, to)
	if s.rule.kind == byDefault {
		s.probeBounds()
	} else {
		s.replaceBounds()
	}
	if s.rule.kind == byBits {
		s.compareBits(t)
		return
	}
	s.measure(t)
	if s.rule.kind == byDefault && s.want.DType.IsFloat() && s.want.DType.Size() <= 2 {
		s.sampleRounding(&t.rounding)
	}
}

// probeBounds sets the default bounds against exact results.
func (s *scanner) probeBounds() {
	for i := 0; i < len(s.wants.Value) && !s.probe.settled(); i++ {
		if bound := s.wants.Bound[i]; bound != fixtures.NotCompared {
			s.probe.try(s.wants.Value[i], bound, 0, &s.format)
		}
	}
}

// replaceBounds puts the user's bounds in place of the default ones.
func (s *scanner) replaceBounds() {
	for i, want := range s.wants.Value {
		standard := s.wants.Bound[i]
		if standard == fixtures.NotCompared || isUnbounded(want, standard) {
			continue
		}
		bound := s.rule.tolerance.Bound(want)
		if s.rule.kind == byULP {
			bound = s.rule.ulps * s.format.ULP(want)
		}
		s.wants.Bound[i] = min(bound, math.MaxFloat64)
		if !s.probe.settled() {
			s.probe.try(want, bound, standard, &s.format)
		}
	}
}

// measure judges the piece in hand.
func (s *scanner) measure(t *tally) {
	// stretch is how many elements are taken one by one where a vector is not plain.
	const stretch = 16
	errors := avx.Errors{Epsilon: s.format.Epsilon, MinStep: s.format.MinStep}
	bins := avx.Bins{Counts: s.histogram[:], First: firstBinNumber}
	for i, n := 0, len(s.wants.Value); i < n; {
		if s.wants.Rest == nil {
			errors.Share = t.boundUsed
			done := avx.Measure(&errors, &bins, s.gots.Value[i:], s.wants.Value[i:], s.wants.Bound[i:])
			i, t.measured = i+done, t.measured+done
		}
		end := min(i+stretch, n)
		for i = s.measurePlain(i, end, t); i < end; i = s.measurePlain(i+1, end, t) {
			s.settle(i, t)
		}
	}
	t.sumULP, t.maxULP = t.sumULP+errors.Sums.Sum(), max(t.maxULP, slices.Max(errors.Greatest[:]))
}

// measurePlain makes no call, so that its variables stay in registers.
// It stops at the first element that is not finite and plainly within its bound, and returns its index.
func (s *scanner) measurePlain(from, to int, t *tally) int {
	wants := s.wants.Value[:to]
	gots, bounds := s.gots.Value[:len(wants)], s.wants.Bound[:len(wants)]
	wide := s.wants.Rest != nil
	sumULP, maxULP, boundUsed, exact := t.sumULP, t.maxULP, t.boundUsed, 0
	i := from
	for ; i < len(wants); i++ {
		difference := gots[i] - wants[i]
		if wide {
			difference += s.gots.Rest[i] - s.wants.Rest[i]
		}
		err, bound := math.Abs(difference), bounds[i]
		if !(err <= bound && bound <= math.MaxFloat64) {
			break
		}
		if err == 0 {
			exact++
			continue
		}
		ulps := err / s.format.ULP(wants[i])
		sumULP += ulps
		s.histogram.add(ulps)
		if ulps > maxULP {
			maxULP = ulps
		}
		if err > boundUsed*bound && !s.flushed(gots[i], wants[i], bound) {
			boundUsed = err / bound
		}
	}
	s.histogram[0] += exact
	t.measured += i - from
	t.sumULP, t.maxULP, t.boundUsed = sumULP, maxULP, boundUsed
	return i
}

// settle judges an element that is skipped, not finite, or outside its bound as it stands.
func (s *scanner) settle(i int, t *tally) {
	if s.skip(i, t) {
		return
	}
	e := s.element(i)
	switch {
	case e.Error == 0 || s.overflowed(&e) || s.flushed(e.Got, e.Want, e.Bound):
		s.count(t, 0, 0)
	case e.Error <= math.MaxFloat64 && s.nearRounded(&e):
		s.count(t, e.ULPs, 1)
	default:
		s.reject(&e, t)
	}
}

func (s *scanner) element(i int) Element {
	e := Element{Flat: s.first + i, Got: s.gots.Value[i], Want: s.wants.Value[i], Bound: s.wants.Bound[i]}
	if s.wants.Rest != nil {
		e.gotRest, e.wantRest = s.gots.Rest[i], s.wants.Rest[i]
	}
	switch {
	case finite(e.Got) && finite(e.Want):
		e.Error = math.Abs(e.Got - e.Want + (e.gotRest - e.wantRest))
		e.ULPs = e.Error / s.format.ULP(e.Want)
	case e.Got != e.Want && !(math.IsNaN(e.Got) && math.IsNaN(e.Want)):
		e.Error, e.ULPs = math.Inf(1), math.Inf(1)
	}
	if !finite(e.Want) {
		e.Bound = 0
	}
	return e
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// overflowed reports whether got is an infinity that the result rounds to, or some value within the default bound does.
func (s *scanner) overflowed(e *Element) bool {
	furthest := e.Want
	if s.rule.kind == byDefault {
		furthest += math.Copysign(e.Bound, e.Got)
	}
	return math.IsInf(e.Got, 0) && s.want.DType.Round(furthest) == e.Got
}

// flushed reports whether got is a zero in place of a subnormal, which the default bound allows.
func (s *scanner) flushed(got, want, bound float64) bool {
	limit := s.format.FlushBelow()
	return s.rule.kind == byDefault && got == 0 && limit > 0 && math.Abs(want)-bound <= limit
}

// nearRounded reports whether got is the correctly rounded result, which no rule rejects. A user's bound may
// also be measured from that result, as it is by the tools whose tolerances users bring.
func (s *scanner) nearRounded(e *Element) bool {
	if !s.want.DType.IsFloat() {
		return false
	}
	distance := math.Abs(e.Got - s.format.Round(e.Want))
	return distance == 0 || s.rule.kind != byDefault && distance <= e.Bound
}

func (s *scanner) count(t *tally, ulps, boundUsed float64) {
	s.histogram.add(ulps)
	t.maxULP, t.boundUsed = max(t.maxULP, ulps), max(t.boundUsed, boundUsed)
	if finite(ulps) {
		t.measured++
		t.sumULP += ulps
	}
}

func (s *scanner) reject(e *Element, t *tally) {
	s.count(t, e.ULPs, e.boundUsed())
	if t.wrong == nil {
		t.wrong = &mismatches{worst: *e, first: s.first, marks: make([]uint64, (len(s.wants.Value)+63)/64)}
	}
	w, i := t.wrong, e.Flat-s.first
	w.count++
	w.marks[i/64] |= 1 << (i % 64)
	if e.worseThan(&w.worst) {
		w.worst = *e
	}
	if len(w.examples) < examplesPerPiece {
		w.examples = append(w.examples, *e)
	}
}

// boundUsed is for a mismatch, and so is never NaN or below 1.
func (e *Element) boundUsed() float64 {
	if share := e.Error / e.Bound; share >= 1 {
		return share
	}
	return math.Inf(1)
}

func (e *Element) worseThan(other *Element) bool {
	mine, theirs := e.boundUsed(), other.boundUsed()
	return mine > theirs || mine == theirs && e.ULPs > other.ULPs
}

// compareBits takes the place of measure under BitForBit.
func (s *scanner) compareBits(t *tally) {
	same := s.sameValue
	if s.wantTensor != nil {
		size, n := s.want.DType.Size(), len(s.wants.Value)
		got, want := make([]byte, n*size), make([]byte, n*size)
		// prepare has checked both tensors.
		_, _ = s.got.ReadBytes(s.first, got), s.wantTensor.ReadBytes(s.first, want)
		if bytes.Equal(got, want) {
			t.measured += n
			s.histogram[0] += n
			return
		}
		same = func(e *Element) bool {
			at := (e.Flat - s.first) * size
			return bytes.Equal(got[at:at+size], want[at:at+size])
		}
	}
	var e Element
	for i := range s.wants.Bound {
		switch e = s.element(i); {
		case s.skip(i, t):
		case same(&e):
			s.count(t, 0, 0)
		default:
			s.reject(&e, t)
		}
	}
}

// sameValue reports whether got is the correctly rounded result, down to the sign of a zero. A reference's NaN has no particular bits.
func (s *scanner) sameValue(e *Element) bool {
	if !s.want.DType.IsFloat() || math.IsNaN(e.Want) {
		return e.Error == 0
	}
	return math.Float64bits(e.Got) == math.Float64bits(s.format.Round(e.Want))
}
