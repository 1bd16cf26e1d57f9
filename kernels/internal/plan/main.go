// Command plan says how shipped softmax kernels are launched, so that scripts/peers.py can time exactly that.
// It reads a question from its input and prints the launches, both as JSON.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	engine "github.com/kspec-go/kspec/internal/launch"
	"github.com/kspec-go/kspec/kernels"
)

type question struct {
	Device       result.Device
	DType, Shape string
	// Kernels are names, or just "all".
	Kernels []string
}

type launch struct {
	Kernel  string `json:"kernel"`
	File    string `json:"file"`
	Grid    int    `json:"grid"`
	Block   [2]int `json:"block"`
	Cluster int    `json:"cluster"`
	Shared  int    `json:"shared"`
	// Sizes are the arguments after the two tensors, and Scratch the bytes of each zeroed buffer after those.
	Sizes       []int `json:"sizes"`
	Scratch     []int `json:"scratch"`
	Cooperative bool  `json:"cooperative"`
}

func main() {
	log.SetFlags(0)
	var q question
	if err := json.NewDecoder(os.Stdin).Decode(&q); err != nil {
		log.Fatal(err)
	}
	launches, err := q.answer()
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(launches)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (q question) answer() ([]launch, error) {
	dtype, err := fixtures.ParseDType(q.DType)
	if err != nil {
		return nil, err
	}
	shape, err := fixtures.ParseShape(q.Shape)
	if err != nil {
		return nil, err
	}
	var launches []launch
	for _, name := range q.Kernels {
		before := len(launches)
		for _, f := range kernels.Softmaxes() {
			if name != f.String() && name != "all" {
				continue
			}
			p, err := f.Plan(q.Device, dtype, shape...)
			if err != nil {
				return nil, err
			}
			launches = append(launches, describe(f.String(), p, dtype, shape))
		}
		if len(launches) == before {
			return nil, fmt.Errorf("%q is not a shipped softmax; they are %v", name, kernels.Softmaxes())
		}
	}
	return launches, nil
}

func describe(kernel string, p *kernels.Plan, dtype fixtures.DType, shape fixtures.Shape) launch {
	l := launch{
		Kernel: kernel, File: p.File, Grid: p.Grid, Block: p.Block, Cluster: p.Cluster, Shared: p.Shared,
		Scratch: []int{}, Cooperative: p.Cooperative,
	}
	t := fixtures.Empty(dtype, shape...) // Its pages are never touched.
	for _, arg := range p.Args(t, t) {
		switch arg := arg.(type) {
		case int:
			l.Sizes = append(l.Sizes, arg)
		case engine.Tensor:
			if arg.Role == device.Scratch {
				l.Scratch = append(l.Scratch, arg.Tensor.Len()*arg.Tensor.DType.Size())
			}
		}
	}
	return l
}
