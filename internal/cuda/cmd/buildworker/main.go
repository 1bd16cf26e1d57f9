// Command buildworker builds the CUDA worker at the path that it is given, for the Makefile.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/kspec-go/kspec/internal/cuda"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: buildworker OUTPUT")
		os.Exit(2)
	}
	if _, err := cuda.BuildWorker(context.Background(), os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "buildworker:", err)
		os.Exit(1)
	}
}
