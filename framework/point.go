package framework

import (
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
)

// Labels with a meaning to the reports.
const (
	deviceLabel = "device"
	kernelLabel = "kernel"
)

// Point is one combination of a matrix's values. A field is zero if the matrix lacks its axis.
type Point struct {
	Shape  fixtures.Shape
	DType  fixtures.DType
	Tile   int
	Input  fixtures.Family
	Layout fixtures.Layout

	coordinates []coordinate
}

// coordinate is one value on one axis.
type coordinate struct {
	axis, text string
	value      any
	// constant is the name under which launches define the value, if they do.
	constant string
	// set stores the value in its field of Point, if it has one.
	set func(*Point)
}

// Value is the point's value on a named axis. It panics if the matrix has no such axis.
func (p Point) Value(axis string) any {
	for _, c := range p.coordinates {
		if c.axis == axis {
			return c.value
		}
	}
	panic(fmt.Sprintf("the point%s has no axis %q", p.suffix(), axis))
}

// Int is Value for an axis of ints.
func (p Point) Int(axis string) int { return p.Value(axis).(int) }

func (p Point) with(c coordinate) Point {
	p.coordinates = append(slices.Clip(p.coordinates), c)
	if c.set != nil {
		c.set(&p)
	}
	return p
}

func (p Point) constants() gpu.Constants {
	constants := gpu.Constants{}
	for _, c := range p.coordinates {
		if c.constant != "" {
			constants[c.constant] = c.value.(int)
		}
	}
	return constants
}

// suffix is the point's part of a spec's name.
func (p Point) suffix() string {
	if len(p.coordinates) == 0 {
		return ""
	}
	parts := make([]string, len(p.coordinates))
	for i, c := range p.coordinates {
		parts[i] = c.axis + "=" + c.text
	}
	return " [" + strings.Join(parts, " ") + "]"
}

func (p Point) labels() ginkgo.Labels {
	var labels ginkgo.Labels
	for _, c := range p.coordinates {
		labels = append(labels, label(c.axis, c.text))
	}
	return labels
}

// label replaces the operators of Ginkgo's filters, which a label may not contain.
func label(key, value string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("&|!,()/", r) {
			return '_'
		}
		return r
	}, key+":"+value)
}
