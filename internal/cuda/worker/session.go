//go:build cuda

package worker

import (
	"errors"
	"math/rand/v2"

	"gorgonia.org/cu"

	"github.com/kspec-go/kspec/internal/cuda/wire"
)

// session holds what is being timed. Its memory comes from cuMemAlloc, as a program's would.
type session struct {
	// buffers has those of the request first, then those of the copies.
	buffers  []cu.DevicePtr
	modules  []cu.Module
	subjects []subject
	order    *rand.Rand
}

// subject has the functions that queue some work, and that undo what it does to buffers which it also reads.
type subject struct{ work, restore func() error }

func (s *server) prepare(request *wire.Request) error {
	if s.watch == nil {
		watch, err := newStopwatch(s.device)
		if err != nil {
			return err
		}
		s.watch = watch
	}
	ss := &session{order: rand.New(rand.NewPCG(1, 1))}
	if err := s.fill(ss, request); err != nil {
		_ = ss.release() // The first error is the one to tell.
		return err
	}
	s.sessions[request.Session] = ss
	return nil
}

func (s *server) fill(ss *session, request *wire.Request) error {
	for _, span := range request.Buffers {
		if _, err := ss.allocate(span.Size); err != nil {
			return err
		}
	}
	if err := s.host.upload(request.Buffers, ss.buffers); err != nil {
		return err
	}
	for _, wanted := range request.Subjects {
		work, err := ss.work(wanted)
		if err != nil {
			return err
		}
		restore, err := ss.restorer(wanted.Restored, request.Buffers)
		if err != nil {
			return err
		}
		ss.subjects = append(ss.subjects, subject{work, restore})
	}
	for i, subject := range ss.subjects {
		if err := s.execute(i, subject.run); err != nil {
			return err
		}
	}
	return nil
}

func (s subject) run() error { return errors.Join(s.restore(), s.work()) }

// restorer saves the buffers as they are now, and returns the function that queues their return.
func (ss *session) restorer(buffers []int, spans []wire.Span) (func() error, error) {
	saved := make([]cu.DevicePtr, len(buffers))
	for i, buffer := range buffers {
		var err error
		if saved[i], err = ss.allocate(spans[buffer].Size); err != nil {
			return nil, err
		}
		if err := cu.MemcpyDtoD(saved[i], ss.buffers[buffer], spans[buffer].Size); err != nil {
			return nil, at(wire.Copying, err)
		}
	}
	return func() error {
		for i, buffer := range buffers {
			if err := cu.MemcpyDtoDAsync(ss.buffers[buffer], saved[i], spans[buffer].Size, cu.NoStream); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func (ss *session) allocate(size int64) (cu.DevicePtr, error) {
	buffer, err := cu.MemAlloc(max(size, 1))
	if err == nil {
		ss.buffers = append(ss.buffers, buffer)
	}
	return buffer, at(wire.Allocating, err)
}

// work returns the function that queues a subject.
func (ss *session) work(subject wire.Subject) (func() error, error) {
	if subject.CopyBytes > 0 {
		return ss.copier(subject.CopyBytes)
	}
	kernels := make([]*kernel, len(subject.Launches))
	for i := range subject.Launches {
		module, err := load(subject.Launches[i].PTX)
		if err != nil {
			return nil, err
		}
		ss.modules = append(ss.modules, module)
		if kernels[i], err = newKernel(module, &subject.Launches[i], ss.buffers); err != nil {
			return nil, err
		}
	}
	return func() error {
		for _, k := range kernels {
			if err := k.queue(); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func (ss *session) copier(size int64) (func() error, error) {
	from, err := ss.allocate(size)
	if err != nil {
		return nil, err
	}
	to, err := ss.allocate(size)
	if err != nil {
		return nil, err
	}
	const notZero = 0x5a // Zeros can move faster than real data.
	return func() error { return cu.MemcpyDtoDAsync(to, from, size, cu.NoStream) }, cu.MemsetD8(from, notZero, size)
}

// sample times the subjects in shuffled turns, so that neither a drift of the clocks nor a neighbour favours one.
func (s *server) sample(ss *session, count int, hot bool) ([][]wire.Reading, error) {
	samples := make([][]wire.Reading, len(ss.subjects))
	for range count {
		for _, i := range ss.order.Perm(len(ss.subjects)) {
			subject := ss.subjects[i]
			err := s.execute(i, func() error {
				if hot {
					return errors.Join(subject.run(), subject.restore(), s.watch.queue(subject.work))
				}
				return errors.Join(subject.restore(), s.watch.flush(), s.watch.queue(subject.work))
			})
			if err != nil {
				return nil, err
			}
			reading, err := s.watch.read()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], reading)
		}
	}
	return samples, nil
}

func (s *server) rerun(ss *session, request *wire.Request) error {
	if err := s.host.upload(request.Buffers, ss.buffers); err != nil {
		return err
	}
	if err := s.execute(request.Subject, ss.subjects[request.Subject].work); err != nil {
		return err
	}
	return s.host.download(request.Buffers, ss.buffers)
}

func (ss *session) release() error {
	var errs []error
	for _, buffer := range ss.buffers {
		errs = append(errs, cu.MemFree(buffer))
	}
	for _, module := range ss.modules {
		errs = append(errs, module.Unload())
	}
	return errors.Join(errs...)
}
