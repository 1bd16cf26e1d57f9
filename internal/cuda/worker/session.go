//go:build cuda

package worker

import (
	"errors"

	"gorgonia.org/cu"

	"github.com/kspec-go/kspec/internal/cuda/wire"
)

// session holds what is being timed. Its memory comes from cuMemAlloc, as a program's would.
type session struct {
	// buffers has those of the request first, then those of the copies.
	buffers  []cu.DevicePtr
	modules  []cu.Module
	subjects []func() error
}

func (s *server) prepare(request *wire.Request) error {
	if s.watch == nil {
		watch, err := newStopwatch(s.device)
		if err != nil {
			return err
		}
		s.watch = watch
	}
	ss := &session{}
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
	for i, subject := range request.Subjects {
		work, err := ss.work(subject)
		if err != nil {
			return err
		}
		ss.subjects = append(ss.subjects, work)
		if err := s.execute(i, work); err != nil {
			return err
		}
	}
	return nil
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

// sample times the subjects in turn, so that a drift of the clocks touches all alike.
func (s *server) sample(ss *session, count int, hot bool) ([][]int64, error) {
	samples := make([][]int64, len(ss.subjects))
	for range count {
		for i, work := range ss.subjects {
			setCache := s.watch.flush
			if hot {
				setCache = work
			}
			if err := s.execute(i, func() error { return errors.Join(setCache(), s.watch.queue(work)) }); err != nil {
				return nil, err
			}
			elapsed, err := s.watch.nanoseconds()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], elapsed)
		}
	}
	return samples, nil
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
