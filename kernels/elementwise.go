package kernels

import (
	"fmt"

	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/kernels/internal/catalog"
)

// Add is a + b in a float dtype or int32, in blocks of 8 or 256 elements.
func Add(block int) Function { return masked("add", 2, block) }

// Tanh is tanh(a) in float16, bfloat16 or float32, in blocks of 8 or 256 elements.
func Tanh(block int) Function { return masked("tanh", 1, block) }

// FFS is the position of the lowest set bit of an int32, counted from 1, or 0 for 0.
func FFS() Function { return masked("ffs", 1, 128) }

// Tiling says that a block of Warps warps takes Block elements, Step at a time.
type Tiling struct{ Warps, Block, Step int }

// String has the form "4x1024x256".
func (t Tiling) String() string { return fmt.Sprintf("%dx%dx%d", t.Warps, t.Block, t.Step) }

// Tilings lists those for which Sin, FMin and FMA are shipped.
func Tilings() []Tiling {
	return []Tiling{{Warps: 4, Block: 256, Step: 1}, {Warps: 4, Block: 1024, Step: 256}}
}

// Sin is sin(a) in float16, bfloat16 or float32.
func Sin(t Tiling) Function { return stepped("sin", 1, t) }

// FMin is the lesser of a and b in float16, bfloat16 or float32.
func FMin(t Tiling) Function { return stepped("fmin", 2, t) }

// FMA is a*b + c, rounded once, in float32 or float64.
func FMA(t Tiling) Function { return stepped("fma", 3, t) }

func masked(source string, inputs, block int) Function {
	l := launch{source: source, constants: catalog.Constants{"BLOCK": block}, blockX: block}
	return elementwise(fmt.Sprint(source, "-", block), inputs, l)
}

func stepped(source string, inputs int, t Tiling) Function {
	constants := catalog.Constants{"WARPS": t.Warps, "BLOCK": t.Block, "STEP": t.Step}
	return elementwise(fmt.Sprint(source, "-", t), inputs, launch{source: source, constants: constants, blockX: t.Warps * warpSize})
}

// elementwise completes a launch with a block for each BLOCK elements.
func elementwise(name string, inputs int, partial launch) Function {
	return Function{name: name, inputs: inputs, sizes: elements, rule: func(p problem) launch {
		l := partial
		l.grid = gpu.CeilDiv(p.cols, max(l.constants["BLOCK"], 1))
		return l
	}}
}
