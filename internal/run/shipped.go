package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/kernels"
)

// wholeLadder is the name that stands for every softmax.
const wholeLadder = "softmax"

// ShippedNames lists the names of the shipped kernels. The name of an operation stands for all of its kernels.
func ShippedNames() (names []string) {
	for _, entry := range kernels.All() {
		for _, name := range []string{entry.Operation, entry.Name} {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func findShipped(names []string) ([]kernels.Entry, error) {
	wanted := map[string]bool{}
	for _, name := range names {
		if !slices.Contains(ShippedNames(), strings.ToLower(name)) {
			return nil, fmt.Errorf("%q is not a shipped kernel; use %s", name, strings.Join(ShippedNames(), ", "))
		}
		wanted[strings.ToLower(name)] = true
	}
	return slices.DeleteFunc(kernels.All(), func(e kernels.Entry) bool { return !wanted[e.Operation] && !wanted[e.Name] }), nil
}
