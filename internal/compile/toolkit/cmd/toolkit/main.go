// Command toolkit prints the root of a CUDA toolkit for the Makefile, and installs one if none is found.
// Given a version, such as 12.2, it installs that one.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/kspec-go/kspec/internal/compile/toolkit"
)

func main() {
	root, err := provide(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "toolkit:", err)
		os.Exit(1)
	}
	fmt.Println(root)
}

func provide(args []string) (string, error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if len(args) > 0 {
		return toolkit.Setup(ctx, args[0], os.Stderr)
	}
	if _, err := toolkit.Find(); err != nil && os.Getenv("KSPEC_CUDA") != "" {
		return "", err // A new toolkit would not be used.
	}
	root, _, err := toolkit.Provide(ctx, os.Stderr)
	return root, err
}
