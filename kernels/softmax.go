package kernels

import (
	"cmp"
	"fmt"

	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/kernels/internal/catalog"
)

// Softmaxes lists the ladder from the plainest to the fastest. Each takes one input of any shape in
// float16, bfloat16 or float32, and works along its last axis.
func Softmaxes() []Function {
	return []Function{Naive(), Tiled(4), Tiled(16), Persistent(4), Persistent(16), ThreePass(), Online(), Warp(), Fast()}
}

// Naive is softmax with a thread for each row.
func Naive() Function {
	return softmax("naive", func(p problem) launch {
		return launch{source: "softmax_naive", grid: gpu.CeilDiv(p.rows, 128), blockX: 128}
	})
}

// Tiled is softmax with a block for each tile of 4 or 16 rows.
func Tiled(tile int) Function {
	return softmax(fmt.Sprint("tiled-", tile), func(p problem) launch { return tiles("softmax_tiled", p, tile) })
}

// Persistent is softmax with a few blocks for each SM, which stride over tiles of 4 or 16 rows.
// It adds in the order of Tiled, so at the same tile the two agree bit for bit.
func Persistent(tile int) Function {
	return softmax(fmt.Sprint("persistent-", tile), func(p problem) launch {
		l := tiles("softmax_persistent", p, tile)
		l.grid = min(l.grid, 4*p.sms())
		return l
	})
}

// ThreePass is softmax with one block for each SM, which reads a matrix through its strides.
func ThreePass() Function {
	f := softmax("three-pass", func(p problem) launch {
		return launch{source: "softmax_three_pass", grid: p.sms(), blockX: 256}
	})
	f.sizes = withStrides
	return f
}

// Online is softmax with a block for each row, which finds the maximum and the sum in one pass.
func Online() Function {
	return softmax("online", func(p problem) launch {
		return launch{source: "softmax_online", grid: p.rows, blockX: 128}
	})
}

// Warp is softmax with a warp for each row.
func Warp() Function {
	return softmax("warp", func(p problem) launch {
		return launch{source: "softmax_warp", grid: gpu.CeilDiv(p.rows, 4), blockX: warpSize, blockY: 4}
	})
}

// Fast is the tuned softmax. It chooses its kernel and launch by the shape, the dtype and the device.
func Fast() Function { return softmax("fast", fastRule) }

func softmax(name string, rule func(problem) launch) Function {
	return Function{name: name, inputs: 1, sizes: rowsAndCols, rule: rule}
}

func tiles(source string, p problem, tile int) launch {
	return launch{source: source, constants: catalog.Constants{"TILE": tile}, grid: gpu.CeilDiv(p.rows, max(tile, 1)), blockX: 256}
}

const (
	warpSize = 32
	// assumedSMs stands in for the count of a device that does not give one.
	assumedSMs = 40
)

func (p problem) sms() int { return cmp.Or(p.device.SMs, assumedSMs) }
