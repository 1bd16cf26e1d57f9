package server_test

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"

	"github.com/kspec-go/kspec/internal/jupyter/server"
	"github.com/kspec-go/kspec/internal/jupyter/wire"
)

type object = map[string]any

// client talks to a kernel of its own, over sockets in a temporary folder.
type client struct {
	*testing.T
	signer                    *wire.Signer
	shell, control, heartbeat zmq4.Socket
	broadcasts                chan *wire.Message
	signals                   chan os.Signal
	ended                     chan error
}

func start(t *testing.T, session server.Session) *client {
	folder, err := os.MkdirTemp("", "k") // The path of a socket must be short.
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(func() { cancel(); os.RemoveAll(folder) })
	at := wire.Connection{Transport: "ipc", IP: filepath.Join(folder, "k"), Key: "secret", Shell: 1, Control: 2, IOPub: 3, Stdin: 4, Heartbeat: 5}
	c := &client{T: t, signer: wire.NewSigner(at.Key), broadcasts: make(chan *wire.Message, 1000), signals: make(chan os.Signal), ended: make(chan error, 1)}
	go func() {
		c.ended <- server.Serve(ctx, server.Config{Connection: at, Session: session, Interrupts: c.signals, Log: io.Discard})
	}()
	dial := func(open func(context.Context, ...zmq4.Option) zmq4.Socket, port int) zmq4.Socket {
		socket := open(ctx, zmq4.WithDialerRetry(5*time.Millisecond), zmq4.WithDialerMaxRetries(-1), zmq4.WithLogger(log.New(io.Discard, "", 0)))
		c.must(socket.Dial(at.Endpoint(port)))
		t.Cleanup(func() { socket.Close() })
		return socket
	}
	c.shell, c.control, c.heartbeat = dial(zmq4.NewDealer, at.Shell), dial(zmq4.NewDealer, at.Control), dial(zmq4.NewReq, at.Heartbeat)
	iopub := dial(zmq4.NewSub, at.IOPub)
	c.must(iopub.SetOption(zmq4.OptionSubscribe, ""))
	go func() {
		defer close(c.broadcasts)
		for frames, err := iopub.Recv(); err == nil; frames, err = iopub.Recv() {
			if message, err := c.signer.Decode(frames.Frames); err == nil {
				c.broadcasts <- message
			}
		}
	}()
	// A subscription takes a moment to arrive.
	for len(c.broadcasts) == 0 {
		c.ask(c.shell, "kernel_info_request", object{})
	}
	return c
}

func (c *client) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *client) post(socket zmq4.Socket, signer *wire.Signer, message *wire.Message) *wire.Message {
	c.must(socket.SendMulti(zmq4.NewMsgFrom(signer.Encode(message)...)))
	return message
}

func (c *client) send(socket zmq4.Socket, kind string, content object) *wire.Message {
	return c.post(socket, c.signer, c.signer.New(kind, nil, content))
}

// reply fails unless the next message on the socket answers the request.
func (c *client) reply(socket zmq4.Socket, request *wire.Message) object {
	c.Helper()
	frames, err := socket.Recv()
	c.must(err)
	message, err := c.signer.Decode(frames.Frames)
	c.must(err)
	if string(message.Parent) != string(request.Header) {
		c.Fatalf("got a reply to %s, want one to %s", message.Parent, request.Header)
	}
	return c.content(message)
}

func (c *client) content(message *wire.Message) (content object) {
	c.must(json.Unmarshal(message.Content, &content))
	return content
}

func (c *client) ask(socket zmq4.Socket, kind string, content object) object {
	c.Helper()
	return c.reply(socket, c.send(socket, kind, content))
}

// until returns what is broadcast about a request, up to a message of that type, or up to idle.
func (c *client) until(request *wire.Message, kind string) (messages []*wire.Message) {
	for message := range c.broadcasts {
		if string(message.Parent) == string(request.Header) {
			if messages = append(messages, message); message.Type == kind || c.content(message)["execution_state"] == "idle" {
				break
			}
		}
	}
	return messages
}
