package kernels_test

import (
	"context"
	"fmt"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/kernels"
)

func ExampleFunction_Forward() {
	ctx := context.Background()
	device, err := gpu.Open(ctx, "emu")
	if err != nil {
		panic(err)
	}
	defer device.Close()

	x := fixtures.FromFloat64s(fixtures.Float32, []float64{0, 1, 2, 5, 5, 5}, 2, 3)
	y, err := kernels.Fast().Forward(ctx, device, x)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.3f\n%.3f\n", y.Row(0), y.Row(1))
	// Output:
	// [0.090 0.245 0.665]
	// [0.333 0.333 0.333]
}

func ExampleMatmul() {
	ctx := context.Background()
	device, err := gpu.Open(ctx, "emu")
	if err != nil {
		panic(err)
	}
	defer device.Close()

	a := fixtures.FromFloat64s(fixtures.Float16, []float64{1, 2, 3, 4}, 2, 2)
	product, err := kernels.Matmul(ctx, device, a, a.Transpose())
	if err != nil {
		panic(err)
	}
	fmt.Println(product.Row(0), product.Row(1))
	// Output: [5 11] [11 25]
}
