//go:build cuda

// Command kspec-cuda is the process in which kspec runs kernels on a GPU. kspec starts it; `make worker` builds it.
package main

import (
	"fmt"
	"os"

	"github.com/kspec-go/kspec/internal/cuda/worker"
)

func main() {
	if err := worker.Serve(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "kspec-cuda:", err)
		os.Exit(1)
	}
}
