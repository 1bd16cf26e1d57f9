package view

import (
	"maps"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
)

// The axes whose values speak for themselves. A constant's need its name.
const (
	dtypeAxis  = "dtype"
	deviceAxis = "device"
)

// axisNames has the dtype first, then the constants.
func axisNames(c result.Case) []string {
	names := slices.Sorted(maps.Keys(c.Axes))
	if at := slices.Index(names, dtypeAxis); at > 0 {
		names = slices.Insert(slices.Delete(names, at, at+1), 0, dtypeAxis)
	}
	return names
}

func axisValues(cases []result.Case, axis string) []string {
	var values []string
	for _, c := range cases {
		value := c.Axes[axis]
		if axis == deviceAxis {
			value = c.Device
		}
		if !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

func axisText(axis string, values []string) string {
	switch list := strings.Join(values, ","); axis {
	case dtypeAxis:
		return list
	case deviceAxis:
		return "on " + list
	default:
		return axis + "=" + list
	}
}

// axesText lists the values on each axis: "float16,float32 TILE=4,16".
func axesText(cases []result.Case) string {
	var parts []string
	for _, axis := range axisNames(cases[0]) {
		parts = append(parts, axisText(axis, axisValues(cases, axis)))
	}
	return strings.Join(parts, " ")
}

// subset names some of a kernel's cases by the axes that set them apart, or one by one where no axes do.
func subset(some, all []result.Case) string {
	var parts []string
	product := 1
	for _, axis := range append(axisNames(all[0]), deviceAxis) {
		values := axisValues(some, axis)
		product *= len(values)
		if len(values) < len(axisValues(all, axis)) {
			parts = append(parts, axisText(axis, values))
		}
	}
	if product <= len(some) {
		return strings.Join(parts, " ")
	}
	parts = nil
	for i := range some {
		parts = append(parts, subset(some[i:i+1], all))
	}
	return strings.Join(parts, "; ")
}
