package check

import "context"

// place is that of one run among those of a directive's cases, which may overlap.
type place struct {
	before *place
	// emulated is closed once mayHang says whether the emulator saw the case hang.
	emulated chan struct{}
	mayHang  bool
}

func (s *subject) nextPlace() *place {
	p := &place{emulated: make(chan struct{})}
	p.before = s.last.Swap(p)
	return p
}

// isSafe waits for the emulator's word on this run and on all before it.
func (p *place) isSafe(ctx context.Context) bool {
	for ; p != nil; p = p.before {
		select {
		case <-p.emulated:
			if p.mayHang {
				return false
			}
		case <-ctx.Done():
			return true // Nothing will be launched.
		}
	}
	return true
}
