package memory

import "testing"

func TestAVariableHasTheNameOfItsSource(t *testing.T) {
	for symbol, want := range map[string]string{
		"tile": "tile", "_ZZ7softmaxPfE3red": "red", "_ZZ7softmaxPfE3red_0": "red", "_ZN5outer3a1bE": "a1b",
		// The 12 is no length, though as many letters follow it.
		"_ZZ4gemmILi12EEvPfiE4full": "full",
	} {
		if got := sourceName(symbol); got != want {
			t.Errorf("%s: got %s, want %s", symbol, got, want)
		}
	}
}
