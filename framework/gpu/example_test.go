package gpu_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
)

// double is y[threadIdx.x] = 2 * x[threadIdx.x]. PTX needs no toolkit; FromFile and FromSource also take CUDA C++.
var double = gpu.FromPTX("double.ptx", `
.version 8.2
.target sm_90
.address_size 64
.visible .entry twice(.param .u64 x, .param .u64 y) {
	.reg .b32 %thread;
	.reg .b64 %offset, %from, %to;
	.reg .f32 %value;
	mov.u32 %thread, %tid.x;
	mul.wide.u32 %offset, %thread, 4;
	ld.param.u64 %from, [x];
	ld.param.u64 %to, [y];
	add.u64 %from, %from, %offset;
	add.u64 %to, %to, %offset;
	ld.f32 %value, [%from];
	add.f32 %value, %value, %value;
	st.f32 [%to], %value;
	ret;
}`)

func ExampleDevice_Call() {
	ctx := context.Background()
	device, err := gpu.Open(ctx, "emu")
	if err != nil {
		panic(err)
	}
	defer device.Close()

	x := fixtures.FromFloat64s(fixtures.Float32, []float64{1, 2, 3, 4}, 4)
	y, err := device.Call(ctx, double, gpu.Grid(1), gpu.Block(4), x, gpu.Returns(fixtures.Float32, 4))
	if err != nil {
		panic(err)
	}
	fmt.Println(y.Float64s())
	// Output: [2 4 6 8]
}

// A launch with too few threads leaves part of its output unwritten, and one with too many reads past its input.
func ExampleFault() {
	ctx := context.Background()
	device, err := gpu.Open(ctx, "emu")
	if err != nil {
		panic(err)
	}
	defer device.Close()

	x := fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{4})
	for _, threads := range []int{3, 4, 5} {
		err := device.Launch(ctx, double, gpu.Grid(1), gpu.Block(threads), x, fixtures.EmptyLike(x))
		if fault, ok := errors.AsType[*gpu.Fault](err); ok {
			fmt.Println(threads, "threads:", fault.Findings[0].Kind)
		} else {
			fmt.Println(threads, "threads:", err)
		}
	}
	// Output:
	// 3 threads: unwritten-output
	// 4 threads: <nil>
	// 5 threads: out-of-bounds
}
