package bench

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
)

// recording is a launch as it was before it ran, and what the emulator counted of it.
type recording struct {
	launch *device.Launch
	counts []result.LineCounts
}

// recorder is a device that keeps the one launch of a provider.
type recorder struct {
	device.Device
	count bool
	recording
}

func (r *recorder) Run(ctx context.Context, l *device.Launch) (*device.Outcome, error) {
	if r.launch != nil {
		// To tell unwritten outputs, a launch may be repeated on other buffers.
		if unsafe.SliceData(l.Args) != unsafe.SliceData(r.launch.Args) {
			return nil, errors.New("a provider must make one launch, but this one makes several")
		}
		return r.Device.Run(ctx, l)
	}
	r.launch = snapshot(l)
	counted := *l
	counted.Emulation.Count = r.count
	outcome, err := r.Device.Run(ctx, &counted)
	if err == nil {
		r.counts = outcome.Counts
	}
	return outcome, err
}

// snapshot copies the buffers, since the kernel may change them and the launch's owner may use them again.
func snapshot(l *device.Launch) *device.Launch {
	kept := *l
	kept.Buffers = slices.Clone(l.Buffers)
	for i, b := range kept.Buffers {
		clone := *b
		clone.Data = slices.Clone(b.Data)
		kept.Buffers[i] = &clone
	}
	return &kept
}

func (r recording) hash() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(r.launch.Module.Text)))
}

func (r recording) detail() string {
	l := r.launch
	return fmt.Sprintf("%s grid=%v block=%v shared=%d", l.Entry.Name, l.Grid, l.Block, l.Shared)
}

func (r recording) leastBytes() (total int64) {
	trips := map[device.Role]int64{device.Input: 1, device.Output: 1, device.InOut: 2}
	for _, b := range r.launch.Buffers {
		size := int64(b.View.ItemSize)
		for axis, n := range b.View.Shape {
			if b.View.Strides[axis] != 0 {
				size *= n
			}
		}
		total += trips[b.Role] * size
	}
	return total
}

// sharedMemory gives providers the same inputs and outputs, so that none has better addresses and many fit at once.
type sharedMemory []*device.Buffer

func (m *sharedMemory) adopt(l *device.Launch) {
	for i, own := range l.Buffers {
		at := slices.IndexFunc(*m, func(b *device.Buffer) bool {
			return b.Role == own.Role && b.Size() == own.Size() && !slices.Contains(l.Buffers, b) &&
				(b.Role == device.Output || b.Role == device.Input && bytes.Equal(b.Data, own.Data))
		})
		if at >= 0 {
			l.Buffers[i] = (*m)[at]
		} else {
			*m = append(*m, own)
		}
	}
}
