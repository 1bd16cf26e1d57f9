package conformance

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kspec-go/kspec/internal/device"
)

func testInfo(t *testing.T, dev device.Device) {
	if info := dev.Info(); info.ID == "" || info.Model == "" || info.Arch < 70 || info.SMs < 1 || info.SharedPerBlock < 48<<10 {
		t.Errorf("implausible: %+v", info)
	}
}

func testScalars(t *testing.T, dev device.Device) {
	out := output(6)
	succeed(t, dev, Launch(t, "scalars", uint8(0xfe), out, int16(-2), math.Pi, uint32(0xdeadbeef), float32(1.5), uint64(0x0123456789abcdef)))
	WantWords(t, out, 0xfe, math.MaxUint64-1, math.Float64bits(math.Pi), 0xdeadbeef, uint64(math.Float32bits(1.5)), 0x0123456789abcdef)
}

func structLaunch(t *testing.T, factor uint32) (l *device.Launch, in, out *device.Buffer) {
	in, out = Words(device.Input, 1, 100), output(1)
	fields := device.Arg{Bytes: make([]byte, 24), Pointers: []device.Pointer{
		{At: 8, Buffer: 1, Offset: guardBytes + word}, {At: 16, Buffer: 0, Offset: guardBytes},
	}}
	binary.LittleEndian.PutUint32(fields.Bytes, 5)
	l = Launch(t, "structure", factor, fields)
	l.Buffers = []*device.Buffer{out, in}
	return l, in, out
}

func testStruct(t *testing.T, dev device.Device) {
	l, in, out := structLaunch(t, 3)
	before := slices.Clone(l.Args[1].Bytes)
	succeed(t, dev, l)
	WantWords(t, out, 305)
	WantWords(t, in, 1, 100)
	if !slices.Equal(l.Args[1].Bytes, before) {
		t.Error("the device wrote to the launch's arguments")
	}
}

func testThreeDimensions(t *testing.T, dev device.Device) {
	grid, block := device.Dim3{2, 3, 4}, device.Dim3{5, 3, 7}
	want := []uint64{0}
	for _, extent := range []int64{grid[2], grid[1], grid[0], block[2], block[1], block[0]} {
		var longer []uint64
		for _, digits := range want {
			for index := range uint64(extent) {
				longer = append(longer, digits*16+index)
			}
		}
		want = longer
	}
	out := output(len(want))
	l := Launch(t, "indices", out)
	l.Grid, l.Block = grid, block
	succeed(t, dev, l)
	WantWords(t, out, want...)
}

func testDynamicShared(t *testing.T, dev device.Device) {
	want := make([]uint64, 64)
	for i := range want {
		want[i] = uint64(63 - i)
	}
	for _, size := range []int{512, 48 << 10, dev.Info().SharedPerBlock, 1024} {
		out := output(len(want))
		l := Launch(t, "reverse", out, uint32(size))
		l.Block, l.Shared = linear(64), int64(size)
		succeed(t, dev, l)
		WantWords(t, out, want...)
	}
}

func testFreshGlobals(t *testing.T, dev device.Device) {
	out := output(2)
	l := Launch(t, "globals", out)
	for range 3 {
		succeed(t, dev, l)
		WantWords(t, out, 42, 2)
	}
}

func testClusters(t *testing.T, dev device.Device) {
	if dev.Info().Arch < 90 {
		t.Skip("needs a GPU with clusters")
	}
	for _, size := range []int64{2, 8, 16} {
		want := make([]uint64, 2*size)
		for block := range 2 * size {
			want[block] = uint64(block/size*size + (block+1)%size)
		}
		atLaunch := Launch(t, "neighbour", output(len(want)))
		atLaunch.Cluster = linear(size)
		directives := strings.NewReplacer("out)", fmt.Sprintf("out) .explicitcluster .reqnctapercluster %d, 1, 1", size))
		for _, l := range []*device.Launch{atLaunch, edited(t, "neighbour", directives, output(len(want)))} {
			l.Grid = linear(2 * size)
			succeed(t, dev, l)
			WantWords(t, l.Buffers[0], want...)
		}
	}
}

func testCooperative(t *testing.T, dev device.Device) {
	blocks := dev.Info().SMs
	out := output(blocks)
	l := Launch(t, "meet", out, Words(device.Scratch, 0))
	l.Grid, l.Cooperative = linear(int64(blocks)), true
	succeed(t, dev, l)
	WantWords(t, out, slices.Repeat([]uint64{uint64(blocks)}, blocks)...)
}

func testPrintf(t *testing.T, dev device.Device) {
	for _, number := range []int32{-7, 12} {
		l := Launch(t, "say", number)
		l.Block = linear(2)
		if got, want := succeed(t, dev, l).Printed, strings.Repeat(fmt.Sprintf("%d is 2.5\n", number), 2); got != want {
			t.Errorf("printed %q, want %q", got, want)
		}
	}
}

func testTextAsSaved(t *testing.T, dev device.Device) {
	out := output(1)
	succeed(t, dev, edited(t, "poke", strings.NewReplacer("// ", "\uFEFF// Größe: ", "\n", "\r\n"), out))
	WantWords(t, out, 7)
}

func testSeveralGoroutines(t *testing.T, dev device.Device) {
	var group sync.WaitGroup
	for factor := range uint32(8) {
		l, _, out := structLaunch(t, factor)
		group.Go(func() {
			if _, err := dev.Run(t.Context(), l); err != nil {
				t.Error(err)
			}
			WantWords(t, out, uint64(100*factor+5))
		})
	}
	group.Wait()
}
