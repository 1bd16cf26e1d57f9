package cuda_test

import (
	"context"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/kspec-go/kspec/internal/cuda"
	"github.com/kspec-go/kspec/internal/cuda/wire"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/device/conformance"
)

// The test binary plays two more parts: a worker, which is started with an ordinal, and a client that gets killed.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 2 && os.Args[1] == "0":
		fakeWorker()
	case len(os.Args) == 2 && os.Args[1] == "client":
		lingeringClient()
	default:
		m.Run()
	}
}

func useFakeWorker(t *testing.T) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("KSPEC_WORKER", self)
}

func openFake(t *testing.T) device.Device {
	t.Helper()
	useFakeWorker(t)
	dev, err := cuda.Open(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { dev.Close() })
	return dev
}

// fakeWorker acts as a GPU would on the few kernels that the tests launch. Unlike the real one, it does not watch its pipe while it lingers.
func fakeWorker() {
	requests, replies := gob.NewDecoder(os.NewFile(wire.RequestFD, "")), gob.NewEncoder(os.NewFile(wire.ReplyFD, ""))
	memory := os.NewFile(wire.MemoryFD, "")
	skew, _ := strconv.Atoi(os.Getenv("FAKE_VERSION_SKEW"))
	_ = replies.Encode(wire.Hello{Version: wire.Version + skew, Model: "fake", Driver: 12020, Arch: 90, SMs: 2, SharedPerBlock: 64 << 10})
	spoilt, seen := false, map[string]bool{}
	for {
		var request wire.Request
		if requests.Decode(&request) != nil {
			return
		}
		var reply wire.Reply
		switch {
		case spoilt:
			reply.Failure = &wire.Failure{Stage: wire.Copying, Code: 700}
		case request.Verb == wire.Sample:
			reply.Samples = [][]wire.Reading{{{Nanoseconds: int64(request.Count)}}}
		case request.Verb == wire.Run && !seen[request.Subjects[0].Launches[0].PTX]:
			reply.Compiling, seen[request.Subjects[0].Launches[0].PTX] = true, true
		case len(request.Subjects) > 0:
			reply.Failure = fakeLaunch(&request, replies, memory)
			spoilt = reply.Failure != nil && reply.Failure.Stage == wire.Executing
		}
		_ = replies.Encode(reply)
	}
}

func fakeLaunch(request *wire.Request, replies *gob.Encoder, memory *os.File) *wire.Failure {
	launch := request.Subjects[0].Launches[0]
	if launch.Entry == "globals" { // Loading is slow.
		time.Sleep(100 * time.Millisecond)
	}
	_ = replies.Encode(wire.Reply{Phase: wire.Running})
	switch launch.Entry {
	case "poke":
		p := launch.Args[0].Pointers[0]
		_, _ = memory.WriteAt(binary.LittleEndian.AppendUint64(nil, 7), request.Buffers[p.Buffer].Offset+p.Offset)
	case "linger":
		time.Sleep(time.Duration(binary.LittleEndian.Uint64(launch.Args[0].Bytes)))
	case "insist":
		fmt.Fprintln(os.Stderr, "my k.cu:12: void ops::k(int): block: [1,0,0], thread: [3,0,0] Assertion `n > 0` failed.")
		return &wire.Failure{Stage: wire.Executing, Code: 710}
	case "halt":
		fmt.Fprintln(os.Stderr, "last words")
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	case "say": // Its argument is the driver's error.
		code := int(binary.LittleEndian.Uint32(launch.Args[0].Bytes))
		fmt.Println("said", code)
		stages := map[int]wire.Stage{214: wire.Executing, 218: wire.Loading, 222: wire.Loading, 700: wire.Executing, 716: wire.Executing, 719: wire.Executing, 720: wire.Launching}
		if code != 0 {
			return &wire.Failure{Stage: stages[code], Code: code, Text: fmt.Sprint("error ", code), Log: "the log"}
		}
	}
	_ = replies.Encode(wire.Reply{Phase: wire.Ran})
	return nil
}

// lingeringClient prints its worker's process id while that is in a long kernel.
func lingeringClient() {
	dev, err := cuda.Open(context.Background(), 0)
	if err != nil {
		panic(err)
	}
	t := &testing.T{}
	_, _ = dev.Run(context.Background(), conformance.Launch(t, "linger", uint64(0)))
	pid := cuda.WorkerPID(dev)
	time.AfterFunc(100*time.Millisecond, func() { fmt.Println(pid) })
	_, _ = dev.Run(context.Background(), conformance.Launch(t, "linger", conformance.Forever))
}
