package race

import (
	"math/rand/v2"
	"testing"
)

type screenedAccess struct {
	use            Use
	party          Party
	lane, at, size int
}

func (a screenedAccess) racesWith(b screenedAccess) bool {
	overlap := a.at < b.at+b.size && b.at < a.at+a.size
	unordered := a.party%32 != b.party%32 || a.party == b.party && a.lane != b.lane
	return overlap && unordered && (a.use != b.use || !a.use.Reads)
}

func TestAScreenClearsJustWhatCannotRace(t *testing.T) {
	const rounds = 20000
	random, uses := rand.New(rand.NewPCG(1, 2)), []Use{{Reads: true}, {Reads: true}, {Writes: true}, {Reads: true, Writes: true}}
	var screen Screen
	screen.Reset(32, 2)
	cleared := 0
	for round := range rounds {
		var accesses []screenedAccess
		parties, races := [2]Party{0, 1}, false
		for range 1 + random.IntN(8) {
			warp, size := random.IntN(5)/4, 2<<random.IntN(3)
			if random.IntN(3) == 0 {
				parties[warp] = parties[warp].Next()
			}
			a := screenedAccess{uses[random.IntN(len(uses))], parties[warp], random.IntN(2), random.IntN(16/size) * size, size}
			for _, earlier := range accesses {
				races = races || a.racesWith(earlier)
			}
			accesses = append(accesses, a)
			// Some are repeated until the trace is full.
			repeats := 1 + random.IntN(1000)/999*mostTraced
			for range repeats {
				screen.Add(screen.TraceOf(&a.use), a.party, 1<<a.lane, size)[a.lane] = uint32(a.at)
			}
		}
		if screen.Clear() == races {
			t.Fatalf("round %d: races is %v for %+v", round, races, accesses)
		}
		if races {
			screen.Reset(32, 2)
		} else {
			cleared++
		}
	}
	if cleared < rounds/4 || cleared > rounds*3/4 {
		t.Errorf("%d of %d rounds were cleared, which tests too little", cleared, rounds)
	}
}
