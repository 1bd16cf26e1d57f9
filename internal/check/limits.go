package check

import (
	"fmt"
	"slices"
	"sort"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/launch"
	"github.com/kspec-go/kspec/internal/ptx"
)

// planLimits finds the least claimed sizes at which the launch passes the hardware's limits. That takes no run.
func (s *search) planLimits() (trials []trial) {
	for axis := range s.rank() {
		for _, other := range []int{1, 1024, maxSize} {
			if t, found := s.firstRefused(axis, other); found {
				trials = append(trials, t)
			}
		}
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return s.elements(a.sizes) - s.elements(b.sizes) })
	return trials
}

func (s *search) firstRefused(axis, other int) (trial, bool) {
	at := func(size int) (t trial, refused bool) {
		t = trial{sizes: s.sizer.fit(with(s.shape(other, other), axis, size), axis), family: s.families[0]}
		if t.sizes == nil {
			return t, false
		}
		t.place = s.sizer.placed(t.sizes, nil)
		return t, s.isRefused(t)
	}
	before := 0
	for _, size := range around(append(s.landmarks(axis), powersOfTwo(1, s.longest())...), 1, s.longest()) {
		if _, refused := at(size); refused {
			return at(before + 1 + sort.Search(size-before-1, func(i int) bool { _, refused := at(before + 1 + i); return refused }))
		}
		before = size
	}
	return trial{}, false
}

// isRefused compiles nothing: of a variant other than the first it assumes no limits of its own.
func (s *search) isRefused(t trial) bool {
	kernel := s.first
	if len(s.builder.variants) > 1 {
		kernel = &variant{Kernel: launch.NewKernel(&ptx.Module{}, &ptx.Function{})}
	}
	return s.refusal(t, kernel) != nil
}

// planHuge has tensors past 2^31 and 2^32 elements. Half as much again as a power of two leaves a third of the tensor
// beyond an index that wraps.
func (s *search) planHuge() []trial {
	if !isEmulator(s.dev) {
		return s.planHugeOnGPU()
	}
	l := s.list(s.last())
	l.addFar()
	l.addManyTrips()
	l.addPastFloat()
	l.addDistantRows()
	for _, count := range []int{3 << 22, 3 << 25} {
		l.addHuge(count, 1000, sampleElements)
	}
	l.addHuge(3<<30, 1000, mostPerBlock)
	l.addHuge(3<<31, 1000, mostPerBlock/2)
	l.addHuge(maxSize, 1, sampleElements/64)
	return l.trials
}

// planMoreHuge has them in other shapes, and at the very limits, where that is cheap.
func (s *search) planMoreHuge() []trial {
	l := s.list(s.last())
	for _, width := range []int{1000, 33, 4, 20000, maxSize} {
		for _, count := range []int{3 << 29, 3 << 30, overflowElements - 1, maxElements, 3 << 25} {
			if isEmulator(s.dev) {
				l.addHuge(count, width, 2*sampleElements/(1+1000/width))
			}
		}
	}
	return l.trials
}

// addManyTrips sends a sample of the blocks round more often than a byte can count.
func (l *list) addManyTrips() {
	const trips = 260
	if second := l.trips(0); len(second) > 0 && second[0] <= maxSize/trips {
		l.limit = 0
		l.addPlaced(with(l.shape(1, 5), 0, trips*second[0]), l.stale(), contiguous)
	}
}

// addPastFloat runs, whole, the first length that a float cannot hold, if the kernel computes with its length as one.
// What that rounds away is a few elements, which a sample of blocks cannot notice.
func (l *list) addPastFloat() {
	const length = 1<<24 + 1
	if l.rank() == 1 && makesArgumentFloat(l.first.Entry) {
		l.limit = 2 * length
		l.addPlaced(l.shape(1, length), l.families[0], contiguous)
	}
}

// addDistantRows takes the widest paths through rows that are a power of two apart, which share whatever is chosen by a remainder.
func (l *list) addDistantRows() {
	const rows, mostPaths, widest = 1<<16 + 1, 2, 1 << 14
	paths := slices.DeleteFunc(l.paths(), func(width int) bool { return width > widest })
	for _, width := range paths[max(len(paths)-mostPaths, 0):] {
		if sizes := l.shape(rows, width); l.rank() == 2 && l.perBlock(trial{sizes: sizes, place: contiguous}) <= sampleElements/2 {
			l.limit = 0
			l.addPlaced(sizes, l.families[0], contiguous)
		}
	}
}

func (l *list) addHuge(count, width, mostPerBlock int) {
	l.limit = 0
	if sizes := l.filling(count, width); sizes != nil && l.perBlock(trial{sizes: sizes, place: contiguous}) <= mostPerBlock {
		l.addPlaced(sizes, l.families[0], contiguous)
	}
}

// belowOverflow returns the verdict of a tensor of under 2^31 elements if that fails too, for the fault is then no index-overflow.
func (s *search) belowOverflow(v *verdict) *verdict {
	sizes := s.filling(3<<29, v.sizes.Cols())
	if sizes == nil || len(s.c.options.Shapes) > 0 {
		return v
	}
	if t, ok := s.runnable(trial{sizes: sizes, family: v.family, place: contiguous}, 0); ok && s.extent(t) < overflowElements {
		if below := s.try(t); below.failed() != nil {
			return below
		}
	}
	return v
}

// filling returns claimed sizes with as many elements as may be, up to count, and a last size near width.
func (s *search) filling(count, width int) fixtures.Shape {
	if s.rank() == 1 {
		return s.largest(s.shape(1, count), 0)
	}
	sizes := s.sizer.fit(s.shape(1, min(width, count)), s.last())
	if sizes == nil {
		return nil
	}
	return s.largest(with(sizes, 0, min(count/s.elements(with(sizes, 0, 1)), maxSize)), 0)
}

// largest lowers one size until it is claimed.
func (s *search) largest(sizes fixtures.Shape, axis int) fixtures.Shape {
	if below := slices.DeleteFunc(s.sizer.near(axis, sizes[axis]), func(n int) bool { return n > sizes[axis] }); len(below) > 0 {
		sizes = with(sizes, axis, slices.Max(below))
	}
	if s.rank() == 1 && !s.claims(trial{sizes: sizes, place: contiguous}) {
		return s.sizer.fit(with(sizes, axis, min(sizes[axis], maxSize)), axis)
	}
	return s.sizer.fit(sizes, s.last())
}

func (l *list) addFar() {
	for _, place := range l.sizer.usable {
		// Five and twelve strides reach past 2^31 and 2^32.
		for _, size := range []int{6, 13} {
			sizes := l.sizer.fit(l.shape(size, size), l.last())
			t := trial{sizes: sizes, family: l.families[0], place: place}
			if place.far && sizes != nil && l.claims(t) && l.hasVariant(t) {
				l.trials = append(l.trials, t)
			}
		}
	}
}

// mostOnGPU is the most elements that a trial may have, so that its tensors take at most a third of the GPU's memory.
func (s *search) mostOnGPU() int {
	bytes := 0
	for _, o := range s.operands {
		bytes += o.dtype.Size()
	}
	return int(s.dev.Info().Memory) / 3 / bytes
}

func (s *search) planHugeOnGPU() []trial {
	l, counts := s.list(s.last()), []int{1<<24 + 1<<20}
	if l.limit = min(1<<25, s.mostOnGPU()); s.c.options.Thorough {
		const beyond = 1 << 22
		l.limit, counts = s.mostOnGPU(), append(counts, 1<<30+beyond, 1<<31+beyond, 1<<32+beyond)
	}
	for _, count := range counts {
		if sizes := s.filling(count, 1000); sizes != nil {
			l.addPlaced(sizes, s.families[0], contiguous)
		}
	}
	return l.trials
}

func errTooLarge(shape fixtures.Shape) error {
	return fmt.Errorf("shape %v is too large for this device to run, whole or as a sample of blocks", shape)
}
