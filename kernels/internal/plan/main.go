// Command plan prints, as JSON, how the fast softmax is launched at each benchmark shape, so that
// scripts/time_softmax.py can time exactly that. The flags describe the GPU, by default an H100.
package main

import (
	"encoding/json"
	"flag"
	"log"
	"os"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/kernels"
)

type launch struct {
	DType   string `json:"dtype"`
	Rows    int    `json:"rows"`
	Cols    int    `json:"cols"`
	File    string `json:"file"`
	Grid    int    `json:"grid"`
	Block   [2]int `json:"block"`
	Cluster int    `json:"cluster"`
	Shared  int    `json:"shared"`
}

func main() {
	var device result.Device
	flag.IntVar(&device.Arch, "arch", 90, "the compute capability, 90 for sm_90")
	flag.IntVar(&device.SMs, "sms", 132, "the number of SMs")
	flag.IntVar(&device.SharedPerBlock, "shared", 227<<10, "the most shared memory of a block, in bytes")
	flag.Parse()
	log.SetFlags(0)

	var launches []launch
	for _, dtype := range fixtures.Floats {
		for _, shape := range shapes() {
			p, err := kernels.Fast().Plan(device, dtype, shape...)
			if err != nil {
				log.Fatal(err)
			}
			launches = append(launches, launch{dtype.String(), shape[0], shape[1], p.File, p.Grid, p.Block, p.Cluster, p.Shared})
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(map[string]any{"device": device, "launches": launches}); err != nil {
		log.Fatal(err)
	}
}

func shapes() []fixtures.Shape {
	var shapes []fixtures.Shape
	for cols := 1 << 5; cols <= 1<<18; cols *= 2 {
		shapes = append(shapes, fixtures.Shape{4096, cols})
	}
	return append(shapes, fixtures.Shape{1823, 781}, fixtures.Shape{512, 128}, fixtures.Shape{4096, 50257}, fixtures.Shape{8, 131072})
}
