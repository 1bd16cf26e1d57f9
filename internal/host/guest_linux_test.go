package host_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
	"testing"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/host"
	"github.com/kspec-go/kspec/internal/host/machine"
	"github.com/kspec-go/kspec/internal/host/wire"
	"github.com/kspec-go/kspec/internal/ptx"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "guest" {
		os.Exit(guest(os.Args[2:]))
	}
	os.Exit(m.Run())
}

// guest is the process's end of testClient. It makes a request of each step that it does not take itself.
func guest(steps []string) int {
	connection, err := net.Dial("unix", os.Getenv(host.SocketVariable))
	if err != nil {
		return 2
	}
	for _, step := range append([]string{"test"}, steps...) {
		switch step {
		case "pid":
			fmt.Println(os.Getpid())
			continue
		case "crash":
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		case "garbage":
			fmt.Fprint(connection, "this is no message")
		}
		if wire.Write(connection, wire.Message{Name: step, Words: []uint64{uint64(os.Getpid())}}) != nil {
			return 2
		}
		if answer, _ := wire.Read(connection); answer.Name != "ok" {
			return 2
		}
	}
	return 0
}

// The kernel stores to one address so many times, with a value that changes so that it is not taken for a hang.
const kernel = `.version 8.0
.target sm_90
.address_size 64
.entry store(.param .u64 y, .param .u64 times) {
	.reg .b64 %y, %left; .reg .pred %p;
	ld.param.u64 %y, [y]; ld.param.u64 %left, [times];
again:
	st.global.u64 [%y], %left; sub.u64 %left, %left, 1; setp.ne.u64 %p, %left, 0; @%p bra again;
}`

type testClient struct{}

func (testClient) Name() string { return "test" }

func (testClient) Prepare(_ context.Context, s *host.Setup) error {
	s.Advise("link it otherwise")
	return nil
}

func (testClient) Serve(p *host.Process) host.Handler {
	return func(request wire.Message) (answer wire.Message, err error) {
		switch request.Name {
		case "right":
			err = store(p.Machine, 0, 1)
		case "overrun":
			err = store(p.Machine, 8, 1)
		case "endless":
			err = store(p.Machine, 0, 1<<40)
		case "huge":
			if _, failure := p.Machine.Alloc(machine.Device, 1<<30); !errors.Is(failure, machine.ErrOutOfMemory) {
				err = errors.New("it was allocated")
			}
		case "panic":
			panic("on purpose")
		default:
			err = fmt.Errorf("%s is not supported", request.Name)
		}
		return answer, err
	}
}

func store(m *machine.Machine, offset, times uint64) error {
	source, err := ptx.Parse("store.ptx", kernel)
	if err != nil {
		return err
	}
	module, err := m.Load(source)
	if err != nil {
		return err
	}
	y, err := m.Alloc(machine.Device, 8)
	if err != nil {
		return err
	}
	launch := device.Launch{Entry: source.Functions[0], Grid: device.Dim3{1, 1, 1}, Block: device.Dim3{1, 1, 1}}
	for _, value := range []uint64{y.Address + offset, times} {
		launch.Args = append(launch.Args, device.Arg{Bytes: binary.LittleEndian.AppendUint64(nil, value)})
	}
	_, err = m.Launch(m.Legacy(), module, launch)
	return err
}
