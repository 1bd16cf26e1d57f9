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
	// Sizes are the arguments after the two tensors.
	Sizes []int `json:"sizes"`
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
			launches = append(launches, launch{f.String(), p.File, p.Grid, p.Block, p.Cluster, p.Shared, sizes(p, dtype, shape)})
		}
		if len(launches) == before {
			return nil, fmt.Errorf("%q is not a shipped softmax; they are %v", name, kernels.Softmaxes())
		}
	}
	return launches, nil
}

func sizes(p *kernels.Plan, dtype fixtures.DType, shape fixtures.Shape) []int {
	var sizes []int
	t := fixtures.Empty(dtype, shape...) // Its pages are never touched.
	for _, arg := range p.Args(t, t) {
		if n, ok := arg.(int); ok {
			sizes = append(sizes, n)
		}
	}
	return sizes
}
