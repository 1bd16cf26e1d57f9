package machine

import (
	"encoding/binary"
	"fmt"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/plain"
)

// suspects says what in the way that a kernel was launched may have caused the fault that ended it.
func (m *Machine) suspects(launch *device.Launch, kind result.Kind) (details []string) {
	if kind == result.DeviceFault && !launch.Cooperative && launch.Entry.SyncsGrid() {
		return []string{plain.Hint("start a kernel that synchronises its grid with cudaLaunchCooperativeKernel")}
	}
	for i, arg := range launch.Args {
		if kind != result.OutOfBounds || len(arg.Bytes) != 8 {
			continue
		}
		if address := binary.LittleEndian.Uint64(arg.Bytes); isOfHostsStackOrHeap(address) && m.near(address) == nil {
			const message = "argument %d is %#x, which CUDA did not allocate; a kernel cannot use the host's own memory"
			details = append(details, fmt.Sprintf(message, i+1, address))
		}
	}
	return details
}

func isOfHostsStackOrHeap(address uint64) bool { return address >= ArenaEnd && address < 1<<48 }
