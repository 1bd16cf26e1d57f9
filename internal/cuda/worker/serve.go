//go:build cuda

// Package worker is the CUDA side of the wire protocol. Importing it ends a process that has no driver.
package worker

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"

	"gorgonia.org/cu"

	"github.com/kspec-go/kspec/internal/cuda/wire"
)

type server struct {
	device   cu.Device
	context  cu.CUContext
	replies  *gob.Encoder
	host     hostMemory
	pool     pool
	modules  modules
	watch    *stopwatch
	sessions map[int]*session
}

// Serve answers requests for the GPU whose ordinal is the one argument. It returns as soon as the client
// is gone, even while a kernel runs, and the process must then end.
func Serve(args []string) error {
	if len(args) != 1 {
		return errors.New("this program is started by kspec, not by hand")
	}
	ordinal, err := strconv.Atoi(args[0])
	if err != nil {
		return fmt.Errorf("this program is started by kspec, not by hand: %w", err)
	}
	s := &server{replies: gob.NewEncoder(os.NewFile(wire.ReplyFD, "replies")), modules: modules{}, sessions: map[int]*session{}}
	requests, ended := make(chan *wire.Request, 1), make(chan error, 2)
	go func() { ended <- receive(requests) }()
	go func() { ended <- s.serve(ordinal, requests) }()
	return <-ended
}

func receive(requests chan<- *wire.Request) error {
	decoder := gob.NewDecoder(os.NewFile(wire.RequestFD, "requests"))
	for {
		request := new(wire.Request)
		if err := decoder.Decode(request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		requests <- request
	}
}

func (s *server) serve(ordinal int, requests <-chan *wire.Request) error {
	runtime.LockOSThread() // A CUDA context is current on one thread.
	hello := wire.Hello{Version: wire.Version}
	hello.Failure = failure(wire.Starting, s.describe(ordinal, &hello))
	if err := s.replies.Encode(hello); err != nil {
		return err
	}
	// The context is the slow part of starting, and the client has other work until its first request.
	startErr := s.makeContext()
	for request := range requests {
		reply := wire.Reply{Failure: failure(wire.Starting, startErr)}
		if startErr == nil {
			reply = s.answer(request)
		}
		flushPrinted()
		if err := s.replies.Encode(reply); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) describe(ordinal int, hello *wire.Hello) (err error) {
	if s.device, err = cu.GetDevice(ordinal); err != nil {
		return err
	}
	values, err := s.device.Attributes(cu.ComputeCapabilityMajor, cu.ComputeCapabilityMinor, cu.MultiprocessorCount, sharedPerBlockOptIn)
	if err != nil {
		return err
	}
	hello.Arch, hello.SMs, hello.SharedPerBlock, hello.Driver = values[0]*10+values[1], values[2], values[3], cu.Version()
	values, err = s.device.Attributes(cu.ClockRate, cu.MemoryClockRate, cu.GlobalMemoryBusWidth, cu.PciDomainID, cu.PciBusID, cu.PciDeviceID)
	if err != nil {
		return err
	}
	// The memory's clock is in kHz, with two transfers a cycle; its width is in bits.
	hello.ClockKHz, hello.Bandwidth = values[0], 2*1000*int64(values[1])*int64(values[2])/8
	hello.Bus = fmt.Sprintf("%04x-%02x-%02x", values[3], values[4], values[5])
	if hello.Model, err = s.device.Name(); err != nil {
		return err
	}
	hello.Memory, err = s.device.TotalMem()
	return err
}

func (s *server) makeContext() (err error) {
	if s.context, err = s.device.RetainPrimaryCtx(); err != nil {
		return err
	}
	if err := cu.SetCurrentContext(s.context); err != nil {
		return err
	}
	s.pool = newPool(s.device)
	return nil
}

func (s *server) answer(request *wire.Request) wire.Reply {
	var reply wire.Reply
	var err error
	switch session := s.sessions[request.Session]; {
	case request.Verb == wire.Run:
		reply.Compiling, err = s.runIfLoaded(request)
	case request.Verb == wire.Prepare:
		err = s.prepare(request)
	case session == nil:
		err = errors.New("no such timing session")
	case request.Verb == wire.Sample:
		reply.Samples, err = s.sample(session, request.Count, request.Hot)
	case request.Verb == wire.Rerun:
		err = s.rerun(session, request)
	case request.Verb == wire.Release:
		delete(s.sessions, request.Session)
		err = session.release()
	}
	reply.Failure = failure(wire.Timing, err)
	return reply
}

// execute has the client's clock run while work is queued and done.
func (s *server) execute(subject int, queue func() error) error {
	if err := s.replies.Encode(wire.Reply{Phase: wire.Running, Subject: subject}); err != nil {
		return err
	}
	queueErr := queue()
	// A fault can surface in any call that follows it, so this one decides.
	if err := cu.Synchronize(); err != nil {
		return at(wire.Executing, err)
	}
	if queueErr != nil {
		return queueErr
	}
	return s.replies.Encode(wire.Reply{Phase: wire.Ran})
}

func (s *server) runIfLoaded(request *wire.Request) (compiling bool, _ error) {
	launch := &request.Subjects[0].Launches[0]
	l := s.modules.get(s.context, launch.PTX)
	// A module with variables serves one launch, so it is of no use to load it for a later one.
	if !launch.HasGlobals && !l.isDone() {
		return true, nil
	}
	if <-l.done; l.err != nil {
		return false, l.err
	}
	if launch.HasGlobals {
		defer s.modules.drop(launch.PTX)
	}
	return false, s.run(request, l.module)
}

func (s *server) run(request *wire.Request, module cu.Module) (err error) {
	launch := &request.Subjects[0].Launches[0]
	defer s.pool.reclaim()
	buffers := make([]cu.DevicePtr, len(request.Buffers))
	for i, span := range request.Buffers {
		if buffers[i], err = s.pool.take(span.Size); err != nil {
			return at(wire.Allocating, err)
		}
	}
	if err := s.host.upload(request.Buffers, buffers); err != nil {
		return err
	}
	k, err := newKernel(module, launch, buffers)
	if err != nil {
		return err
	}
	if err := s.execute(0, k.queue); err != nil {
		return err
	}
	return s.host.download(request.Buffers, buffers)
}
