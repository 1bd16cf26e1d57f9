package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/kernels"
)

// wholeLadder is the name that stands for every softmax.
const wholeLadder = "softmax"

// shipped is a kernel of package kernels, with its operation and the dtype in which it is measured by default.
type shipped struct {
	kernels.Function
	op    string
	dtype fixtures.DType
}

func allShipped() (all []shipped) {
	for _, f := range kernels.Softmaxes() {
		all = append(all, shipped{f, "softmax", fixtures.Float16})
	}
	half := fixtures.Float16
	all = append(all, []shipped{
		{kernels.LogSoftmax(), "log_softmax", half}, {kernels.Add(256), "add", half}, {kernels.Tanh(256), "tanh", half},
		{kernels.Gelu(), "gelu", half}, {kernels.GeluTanh(), "gelu_tanh", half}, {kernels.Silu(), "silu", half},
		{kernels.Relu(), "relu", half}, {kernels.Exp(), "exp", half},
	}...)
	for _, t := range kernels.Tilings() {
		all = append(all, shipped{kernels.Sin(t), "sin", fixtures.Float16}, shipped{kernels.FMin(t), "fmin", fixtures.Float16},
			shipped{kernels.FMA(t), "fma", fixtures.Float32})
	}
	return append(all, shipped{kernels.FFS(), "ffs", fixtures.Int32})
}

// ShippedNames lists the names of the shipped kernels. The name of an operation stands for all of its kernels.
func ShippedNames() (names []string) {
	for _, s := range allShipped() {
		for _, name := range []string{s.op, s.String()} {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func findShipped(names []string) (found []shipped, err error) {
	for _, name := range names {
		if !slices.Contains(ShippedNames(), strings.ToLower(name)) {
			return nil, fmt.Errorf("%q is not a shipped kernel; use %s", name, strings.Join(ShippedNames(), ", "))
		}
	}
	return slices.DeleteFunc(allShipped(), func(s shipped) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, s.op) || strings.EqualFold(name, s.String()) })
	}), nil
}
