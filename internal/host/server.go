package host

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kspec-go/kspec/internal/host/callsite"
	"github.com/kspec-go/kspec/internal/host/machine"
	"github.com/kspec-go/kspec/internal/host/wire"
)

// server serves the processes of one command.
type server struct {
	// command is the one that kspec starts.
	command []string
	clients []Client
	ledger  *machine.Ledger
	sites   callsite.Programs

	listener    net.Listener
	accepting   sync.WaitGroup
	connections sync.WaitGroup
	// served is true once a process has connected.
	served atomic.Bool
	// connected counts the processes that are connected now.
	connected atomic.Int64
	// malformed is the first error of the protocol.
	malformed atomic.Pointer[error]
}

// listen serves whatever connects to a socket, until ctx ends or stop is called.
func (s *server) listen(ctx context.Context, path string) (err error) {
	if s.listener, err = net.Listen("unix", path); err != nil {
		return err
	}
	s.accepting.Go(func() {
		defer s.listener.Close()
		for {
			connection, err := s.listener.Accept()
			if err != nil {
				return
			}
			s.connections.Go(func() {
				defer connection.Close()
				// A process that is being stopped gets the time to learn why.
				defer context.AfterFunc(ctx, func() { _ = connection.SetDeadline(time.Now().Add(grace)) })()
				if err := s.serve(ctx, connection); errors.Is(err, wire.ErrMalformed) {
					s.malformed.CompareAndSwap(nil, &err)
				}
			})
		}
	})
	return nil
}

// stop takes no more connections, and returns a channel that is closed when those that it has have ended.
func (s *server) stop() <-chan struct{} {
	s.listener.Close()
	s.accepting.Wait()
	ended := make(chan struct{})
	go func() {
		s.connections.Wait()
		close(ended)
	}()
	return ended
}
