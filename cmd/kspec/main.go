// Command kspec tells a CUDA kernel's author whether it is right and how fast it is.
package main

import (
	"os"

	"github.com/kspec-go/kspec/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr)) }
