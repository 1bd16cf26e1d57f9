//go:build !linux

package cache

import (
	"context"
	"errors"
)

// Lock guards toolkits and workers, which exist only on Linux.
func Lock(context.Context, string) (unlock func(), err error) { return nil, errors.ErrUnsupported }
