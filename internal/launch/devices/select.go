// Package devices opens the devices that a user names.
package devices

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/internal/device"
)

// The names that stand for no one GPU.
const (
	Auto     = "auto"
	Emulator = device.EmulatorID
	// All is the machine's GPUs as a pool: each case runs on one of them.
	All = "cuda:all"
)

// Select splits a comma list of auto, emu, cuda, cuda:N and cuda:all into distinct names, with cuda as cuda:0.
// An empty list means auto. It looks at no hardware, so every process gets the same answer.
func Select(list string) ([]string, error) {
	var names []string
	for _, name := range strings.FieldsFunc(strings.ToLower(list), isSeparator) {
		if index, ok := gpuIndex(name); ok {
			name = "cuda:" + strconv.Itoa(index)
		} else if name != Auto && name != Emulator && name != All {
			return nil, fmt.Errorf("%q is not a device; use auto, emu, cuda, cuda:N, cuda:all or a comma list of them", name)
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	switch {
	case len(names) == 0:
		return []string{Auto}, nil
	case len(names) > 1 && slices.Contains(names, Auto):
		return nil, fmt.Errorf("auto could be the same as another device of %q; name each, as in emu,cuda", list)
	case slices.Contains(names, All) && slices.ContainsFunc(names, func(name string) bool { return name != All && name != Emulator }):
		return nil, fmt.Errorf("cuda:all already has the other GPUs of %q", list)
	}
	return names, nil
}

func isSeparator(r rune) bool { return strings.ContainsRune(", \t\r\n", r) }

func gpuIndex(name string) (int, bool) {
	if name == "cuda" {
		return 0, true
	}
	digits, ok := strings.CutPrefix(name, "cuda:")
	index, err := strconv.ParseUint(digits, 10, 16)
	return int(index), ok && err == nil
}
