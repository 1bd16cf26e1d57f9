package clock

import (
	"math/rand/v2"
	"testing"
)

func TestJoinTakesTheLaterTimeOfEachKey(t *testing.T) {
	const keys = 64
	r := rand.New(rand.NewPCG(1, 1))
	spread := func(key int) uint64 { return uint64(key)*0x0123456789abcdef>>(key%60)<<6 | uint64(key) }
	clocks, models := make([]*Clock, 8), make([][keys]uint64, 8)
	joined := func(a, b [keys]uint64) [keys]uint64 {
		for k := range keys {
			a[k] = max(a[k], b[k])
		}
		return a
	}
	var flag *Clock
	var flagModel [keys]uint64
	for step := range 5000 {
		i, j := r.IntN(len(clocks)), r.IntN(len(clocks))
		switch key, time := r.IntN(keys), r.Uint64N(1000)+uint64(step); r.IntN(20) {
		case 0:
			clocks[i], models[i] = nil, [keys]uint64{}
		case 4, 5:
			flag, flagModel = flag.Join(clocks[i]).After(flag), joined(flagModel, models[i])
			clocks[j], models[j] = flag, flagModel
		case 1, 2, 3:
			clocks[i], models[i] = clocks[i].Join(clocks[j]), joined(models[i], models[j])
		default:
			clocks[i], models[i][key] = clocks[i].With(spread(key), time), max(models[i][key], time)
		}
		for k, want := range models[i] {
			if got := clocks[i].Time(spread(k)); got != want {
				t.Fatalf("key %d has time %d, want %d", k, got, want)
			}
		}
	}
}

func TestJoinSharesAClockThatKnowsAll(t *testing.T) {
	var early *Clock
	for key := range uint64(100) {
		early = early.With(key, 1)
	}
	if late := early.With(7, 2); early.Join(late) != late || late.Join(early) != late {
		t.Error("the join was copied")
	}
}

func TestSavedClocksAreJoinedSlotBySlot(t *testing.T) {
	var empty *Clock
	first := empty.With(1, 5).With(2, 1)
	first = first.Join(Saving(7, first))
	second := empty.With(2, 9)
	second = second.Join(Saving(7, second)).Join(Saving(8, first.With(3, 3)))
	both := first.Join(second)
	if saved := both.Saved(7); saved.Time(1) != 5 || saved.Time(2) != 9 || saved.Time(3) != 0 {
		t.Errorf("slot 7 has %d, %d and %d", saved.Time(1), saved.Time(2), saved.Time(3))
	}
	if both.Time(3) != 0 || both.Saved(8).Time(3) != 3 || both.Saved(8).Saved(7) != nil || both.Saved(9) != nil {
		t.Error("a saved clock must keep to its slot, and save none itself")
	}
}
