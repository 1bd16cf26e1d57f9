//go:build !linux

package compile

import "context"

func (*Compiler) run(context.Context, job) (product, error) { return product{}, ErrNoToolkit }
