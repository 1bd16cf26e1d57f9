//go:build !linux

package host

import (
	"context"
	"errors"
)

func execute(context.Context, Command, *Setup) (failure, err error) {
	return nil, errors.New("kspec run needs Linux")
}

func killMarked(string) {}
