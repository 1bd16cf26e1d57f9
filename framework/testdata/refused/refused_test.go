// Package refused_test is a suite whose declarations are all wrong.
package refused_test

import (
	"testing"

	. "github.com/kspec-go/kspec/framework"
)

func TestRefused(t *testing.T) { RunKernelSpecs(t, "refused") }

func init() {
	body := func(*Case) { panic("a spec ran") }
	Matrix(Shapes("2x3", "2 X 3")).It("twice", body)
	Matrix(Shapes("2by3")).It("bad shape", body)
	Matrix(Tiles()).It("empty axis", body)
	Matrix(Tiles(1), Axis("Tile", 2)).It("one axis twice", body)
	Matrix(Axis("kernel", body)).It("unstable name", body)
	Matrix(Tiles(1)).Except(func(Point) bool { return true }).It("nothing left", body)
	ItConforms("missing.cu")
	ItConforms("missing.cu", "TILE=4")
	ItConforms("missing.cu", "--device=emu")
}
