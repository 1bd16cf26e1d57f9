// Package server speaks Jupyter's kernel protocol for a session.
//
// Requests on the shell socket are answered in turn (shell.go, execute.go). Control and heartbeat have goroutines of
// their own, so that they are answered while a cell runs.
package server

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"os"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/jupyter/session"
	"github.com/kspec-go/kspec/internal/jupyter/wire"
)

// Session is what a *session.Session does for the server, which calls it from one goroutine.
type Session interface {
	Execute(context.Context, session.Cell, session.Output) ([]result.Case, *session.Error)
	Forget(cellID string)
	Complete(before string) (matches []string, replaced string)
	Inspect(before, after string) string
}

// Config describes a kernel.
type Config struct {
	Connection wire.Connection
	Session    Session
	// Version is kspec's.
	Version string
	// Interrupts has a value for each interrupt that does not come as a message.
	Interrupts <-chan os.Signal
	// Log is told of messages that are dropped.
	Log io.Writer
}

const (
	// queueLength is far more cells than "run all" sends. Further requests wait in the socket.
	queueLength = 4096
	// drainTime lets the last broadcasts out, since closing a socket drops them.
	drainTime = 50 * time.Millisecond
)

type object = map[string]any

type server struct {
	Config
	signer                *wire.Signer
	log                   *log.Logger
	shell, control, iopub zmq4.Socket
	queue                 chan *wire.Message
	stop                  context.CancelFunc

	// count and history belong to the shell's goroutine.
	count   int
	history history

	mu sync.Mutex
	// cancelCell ends the cell that is running, if any.
	cancelCell context.CancelFunc
}

// Serve runs a kernel until a client shuts it down or ctx ends.
func Serve(ctx context.Context, config Config) error {
	s := &server{
		Config: config, signer: wire.NewSigner(config.Connection.Key), log: log.New(config.Log, "kspec: ", 0),
		queue: make(chan *wire.Message, queueLength), cancelCell: func() {},
	}
	// The sockets outlive ctx, so that a cell that is cut short can still say so.
	open, closeSockets := context.WithCancel(context.WithoutCancel(ctx))
	defer closeSockets()
	router := func() zmq4.Socket { return zmq4.NewRouter(open, zmq4.WithLogger(s.log)) }
	heartbeat, stdin := router(), router()
	s.shell, s.control, s.iopub = router(), router(), zmq4.NewPub(open, zmq4.WithLogger(s.log))
	c := config.Connection
	for socket, port := range map[zmq4.Socket]int{s.shell: c.Shell, s.control: c.Control, s.iopub: c.IOPub, stdin: c.Stdin, heartbeat: c.Heartbeat} {
		defer socket.Close()
		if err := socket.Listen(c.Endpoint(port)); err != nil {
			return err
		}
	}

	ctx, s.stop = context.WithCancel(ctx)
	defer s.stop()
	go echo(heartbeat)
	go s.receive(s.shell, func(m *wire.Message) { s.queue <- m })
	go s.receive(s.control, s.serveControl)
	go s.relayInterrupts(ctx)
	s.publish(nil, "status", object{"execution_state": "starting"})
	for {
		select {
		case request := <-s.queue:
			s.serveShell(ctx, request)
		case <-ctx.Done():
			time.Sleep(drainTime)
			return nil
		}
	}
}

func echo(socket zmq4.Socket) {
	for {
		ping, err := socket.Recv()
		if err != nil {
			return
		}
		_ = socket.SendMulti(ping) // The client has gone.
	}
}

// receive passes on each message that is well signed, until the socket closes.
func (s *server) receive(socket zmq4.Socket, handle func(*wire.Message)) {
	for {
		frames, err := socket.Recv()
		if err != nil {
			return
		}
		if message, err := s.signer.Decode(frames.Frames); err != nil {
			s.log.Printf("dropped a message: %v", err)
		} else {
			handle(message)
		}
	}
}

func (s *server) serveControl(request *wire.Message) {
	switch request.Type {
	case "interrupt_request":
		s.answer(s.control, request, func() object { s.interrupt(); return object{} })
	case "kernel_info_request":
		s.answer(s.control, request, s.kernelInfo)
	case "shutdown_request":
		s.shutDown(s.control, request)
	default:
		s.refuse(s.control, request)
	}
}

func (s *server) relayInterrupts(ctx context.Context) {
	for {
		select {
		case <-s.Interrupts:
			s.interrupt()
		case <-ctx.Done():
			return
		}
	}
}

func (s *server) interrupt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancelCell()
}

// shutDown also serves a restart, in which the client starts a new process.
func (s *server) shutDown(socket zmq4.Socket, request *wire.Message) {
	var content struct{ Restart bool }
	_ = json.Unmarshal(request.Content, &content) // Without it, this is no restart.
	s.answer(socket, request, func() object { return object{"restart": content.Restart} })
	s.stop()
}
