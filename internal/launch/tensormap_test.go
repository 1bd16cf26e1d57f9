package launch_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/launch"
)

const mapParam = ".align 64 .b8 %s[128]"

func mapOf(tensor any, tiling launch.Tiling) launch.TensorMap {
	return launch.TensorMap{Of: tensor, Tiling: tiling}
}

func TestATensorMapHasTheDriversOrderAndUnits(t *testing.T) {
	x := counting(fixtures.Float32, 6, 64)
	padded := x.WithStrides([]int{68, 1}, 4)
	for want, m := range map[string]launch.TensorMap{
		"7 [64 6] [256] [32 2] 3 0": mapOf(x, launch.Tiling{Box: []int{2, 32}, Swizzle: 128}),
		"7 [64 6] [272] [4 2] 0 1":  mapOf(padded, launch.Tiling{Box: []int{2, 4}, FillNaN: true}),
		"7 [384] [] [8] 1 0":        mapOf(x, launch.Tiling{Box: []int{8}, Shape: []int{384}, Swizzle: 32}),
		"7 [16 6 4] [256 64] [16 2 1] 2 0": mapOf(x,
			launch.Tiling{Box: []int{1, 2, 16}, Shape: []int{4, 6, 16}, Strides: []int{16, 64, 1}, Swizzle: 64}),
		"0 [16 2] [16] [16 1] 0 0": mapOf(fixtures.Empty(fixtures.Float8E4M3, 2, 16), launch.Tiling{Box: []int{1, 16}}),
	} {
		plan, err := launch.Prepare(kernelOf(t, "", mapParam), launch.Config{}, m)
		if err != nil {
			t.Fatal(want, err)
		}
		got := plan.Launch.Args[0].Pointers[0].Map
		if text := fmt.Sprint(got.Type, got.Extents, got.Strides, got.Box, got.Swizzle, got.Fill); text != want {
			t.Errorf("got %s, want %s", text, want)
		}
	}
}

func TestTheParameterDecidesWhereATensorMapLies(t *testing.T) {
	m := mapOf(counting(fixtures.Float32, 8), launch.Tiling{Box: []int{4}})
	fields := struct {
		N   int32
		Map any
	}{1, m}
	for _, test := range []struct {
		param   string
		value   any
		at      int
		byValue bool
	}{
		{mapParam, m, 0, true},
		{".u64 %s", m, 0, false},
		{".align 64 .b8 %s[192]", fields, 64, true},
		{".align 128 .b8 %s[256]", fields, 128, true},
		{".align 8 .b8 %s[16]", fields, 8, false},
	} {
		plan, err := launch.Prepare(kernelOf(t, "", test.param), launch.Config{}, test.value)
		if err != nil {
			t.Fatal(test.param, err)
		}
		pointer := plan.Launch.Args[0].Pointers[0]
		if pointer.At != test.at || (pointer.Map != nil) != test.byValue {
			t.Errorf("%s gets %+v", test.param, pointer)
		}
		if stored := plan.Launch.Buffers[pointer.Buffer]; !test.byValue && (stored.Role != device.Scratch ||
			stored.Pointers[0].Map == nil || stored.Pointers[0].Buffer != 0 || stored.Pointers[0].At != 0) {
			t.Errorf("%s points to %+v", test.param, stored)
		}
	}
}

func TestATensorMapThatTheDriverWouldRefuseIsAnError(t *testing.T) {
	x, box := counting(fixtures.Float32, 8, 8), launch.Tiling{Box: []int{4, 4}}
	for want, arg := range map[string]any{
		"pass a tensor map":          x,
		"not of a tensor":            mapOf(nil, box),
		"a box of 1 sides":           mapOf(x, launch.Tiling{Box: []int{4}}),
		"must be 0, 32, 64 or 128":   mapOf(x, launch.Tiling{Box: []int{4, 4}, Swizzle: 3}),
		"must have from 1 to 256":    mapOf(x, launch.Tiling{Box: []int{-1, 4}}),
		"the last stride must be 1":  mapOf(x.Transpose(), box),
		"is 28 bytes":                mapOf(counting(fixtures.Float32, 8, 7), box),
		"address must be a multiple": mapOf(x.WithStrides([]int{8, 1}, 1), box),
	} {
		_, err := launch.Prepare(kernelOf(t, "", mapParam), launch.Config{}, arg)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
