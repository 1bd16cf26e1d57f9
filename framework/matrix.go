package framework

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
)

// Sweep is a set of points, on each of which It declares a spec.
type Sweep struct {
	points []Point
	needs  []string
	err    error
}

// Matrix is every combination of the axes' values, with the last axis varying fastest. With no axis it is one point.
func Matrix(axes ...Dimension) Sweep {
	sweep := Sweep{points: []Point{{}}}
	seen := map[string]bool{deviceLabel: true}
	for _, axis := range axes {
		switch key := strings.ToLower(axis.name); {
		case axis.err != nil:
			return Sweep{err: axis.err}
		case len(axis.coordinates) == 0:
			return Sweep{err: fmt.Errorf("the axis %q has no values", axis.name)}
		case seen[key]:
			return Sweep{err: fmt.Errorf("the matrix already has an axis %q; give this one another name", key)}
		default:
			seen[key] = true
		}
		var points []Point
		for _, p := range sweep.points {
			for _, c := range axis.coordinates {
				points = append(points, p.with(c))
			}
		}
		sweep.points = points
	}
	return sweep
}

// Except leaves out the points for which excluded is true. They are not declared, and so not counted as skipped.
func (s Sweep) Except(excluded func(Point) bool) Sweep {
	s.points = slices.DeleteFunc(slices.Clone(s.points), excluded)
	return s
}

// It declares one spec for each point and device, named by text and the point, and labelled axis:value for each axis.
// The decorators are Ginkgo's, such as Label and Serial.
func (s Sweep) It(text string, body func(c *Case), decorators ...any) {
	location := types.NewCodeLocation(1)
	if s.err == nil && len(s.points) == 0 {
		s.err = errors.New("the matrix has no points left")
	}
	if s.err != nil {
		suite.refuse(fmt.Errorf("%s: %w", location, s.err))
		return
	}
	devices := suite.settings().Devices
	for _, point := range s.points {
		for _, device := range devices {
			name := text + point.suffix()
			if len(devices) > 1 {
				name += deviceSuffix(device)
			}
			labels := append(point.labels(), label(deviceLabel, device))
			suite.declareCase(name, declaredCase{point, device, s.needs})
			run := func(ctx ginkgo.SpecContext) { runBody(ctx, body) }
			ginkgo.It(name, append([]any{location, labels, run}, decorators...)...)
		}
	}
}

func deviceSuffix(device string) string { return " on " + device }
