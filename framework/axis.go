package framework

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
)

// Dimension is one axis of a Matrix.
type Dimension struct {
	name        string
	coordinates []coordinate
	err         error
}

// Shapes is the axis "shape", from texts such as "512x128" or "1001".
func Shapes(shapes ...string) Dimension {
	parsed := make([]fixtures.Shape, len(shapes))
	for i, text := range shapes {
		var err error
		if parsed[i], err = fixtures.ParseShape(text); err != nil {
			return Dimension{err: err}
		}
	}
	return field("shape", parsed, func(p *Point, shape fixtures.Shape) { p.Shape = shape })
}

// DTypes is the axis "dtype". The case's launches make T an alias of it.
func DTypes(dtypes ...fixtures.DType) Dimension {
	return field("dtype", dtypes, func(p *Point, dtype fixtures.DType) { p.DType = dtype })
}

// Tiles is the axis "tile". The case's launches define it as the constant TILE.
func Tiles(tiles ...int) Dimension {
	return field("tile", tiles, func(p *Point, tile int) { p.Tile = tile }).defining("TILE")
}

// Inputs is the axis "input": the family from which MakeTensor draws.
func Inputs(families ...fixtures.Family) Dimension {
	return field("input", families, func(p *Point, family fixtures.Family) { p.Input = family })
}

// Layouts is the axis "layout": how MakeTensor places its elements.
func Layouts(layouts ...fixtures.Layout) Dimension {
	return field("layout", layouts, func(p *Point, layout fixtures.Layout) { p.Layout = layout })
}

// Constant is an axis that the case's launches define as a compile-time constant of the same name.
func Constant(name string, values ...int) Dimension { return Axis(name, values...).defining(name) }

var (
	axisName = regexp.MustCompile(`^\w[\w.-]*$`)
	address  = regexp.MustCompile(`\b0x[0-9a-f]{6,}\b`)
)

// Axis is an axis of any values, which a case reads with Value. Each is named as fmt prints it, so give
// structs a String method. Reports group cases by the axis "kernel", where there is one.
func Axis[V any](name string, values ...V) Dimension {
	d := Dimension{name: name}
	if !axisName.MatchString(name) {
		d.err = fmt.Errorf("%q cannot name an axis; use letters, digits, dots, dashes and underscores", name)
	}
	for _, value := range values {
		text := cmp.Or(strings.TrimSpace(fmt.Sprint(value)), "none")
		if reflect.ValueOf(value).Kind() != reflect.String && address.MatchString(text) {
			d.err = fmt.Errorf("a value of the axis %q prints as %s, and addresses change from run to run; give %T a String method", name, text, value)
		}
		d.coordinates = append(d.coordinates, coordinate{axis: name, text: text, value: value})
	}
	return d
}

func field[V any](name string, values []V, set func(*Point, V)) Dimension {
	d := Axis(name, values...)
	for i, value := range values {
		d.coordinates[i].set = func(p *Point) { set(p, value) }
	}
	return d
}

func (d Dimension) defining(constant string) Dimension {
	for i := range d.coordinates {
		d.coordinates[i].constant = constant
	}
	return d
}
