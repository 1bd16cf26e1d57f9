package devices

import (
	"context"
	"fmt"

	"github.com/kspec-go/kspec/internal/device"
)

// Open opens a name that Select returned.
func Open(_ context.Context, name string) (device.Device, error) {
	return nil, fmt.Errorf("this build has no device %s", name)
}
