package devices_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/launch/devices"
)

func TestSelect(t *testing.T) {
	for list, want := range map[string]string{
		"":                    "auto",
		"AUTO\r\n":            "auto",
		"cuda":                "cuda:0",
		"Emu , cuda:01,cuda,": "emu cuda:1 cuda:0",
		"cuda,cuda:0":         "cuda:0",
	} {
		if names, err := devices.Select(list); err != nil || strings.Join(names, " ") != want {
			t.Errorf("%q gave %q, %v", list, names, err)
		}
	}
	for list, want := range map[string]string{"gpu": "not a device", "cuda:": "not a device", "cuda:-1": "not a device", "0": "not a device", "auto,emu": "name each"} {
		if _, err := devices.Select(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", list, err)
		}
	}
}

func FuzzSelect(f *testing.F) {
	f.Add("emu, CUDA:007,cuda")
	f.Fuzz(func(t *testing.T, list string) {
		names, err := devices.Select(list)
		if err != nil {
			return
		}
		if again, err := devices.Select(strings.Join(names, ",")); err != nil || !slices.Equal(again, names) {
			t.Errorf("%q gave %q, and that gave %q, %v", list, names, again, err)
		}
	})
}
