package launch_test

import (
	"fmt"
	"testing"

	"github.com/kspec-go/kspec/internal/launch"
)

func TestEntriesAreFoundByTheirCPlusPlusNames(t *testing.T) {
	text := ".version 8.0\n.target sm_90\n.address_size 64\n"
	for _, symbol := range []string{"plain", "_ZN3ops4fillIfLi16EEEvPT_", "_ZN12_GLOBAL__N_16hiddenEv", "_Z5twicePf", "_Z5twicePd"} {
		text += ".entry " + symbol + "() { ret; }\n"
	}
	module, err := launch.ParseModule("k.ptx", text)
	if err != nil {
		t.Fatal(err)
	}
	const all = "[plain ops::fill<float, 16> hidden _Z5twicePf _Z5twicePd]"
	for name, want := range map[string]string{
		"plain": "plain", "ops::fill<float,16>": "_ZN3ops4fillIfLi16EEEvPT_", "hidden": "_ZN12_GLOBAL__N_16hiddenEv",
		"_Z5twicePd": "_Z5twicePd", "twice": all, "": all,
	} {
		entry, names := launch.FindEntry(module, name)
		got := fmt.Sprint(names)
		if entry != nil {
			got = entry.Name
		}
		if got != want {
			t.Errorf("%q gives %s, want %s", name, got, want)
		}
	}
}
