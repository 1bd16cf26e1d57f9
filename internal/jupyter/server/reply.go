package server

import (
	"strings"

	"github.com/go-zeromq/zmq4"

	"github.com/kspec-go/kspec/internal/jupyter/session"
	"github.com/kspec-go/kspec/internal/jupyter/wire"
)

// answer replies between the statuses busy and idle. A client that has just subscribed repeats a request until it sees them.
func (s *server) answer(socket zmq4.Socket, request *wire.Message, content func() object) {
	s.publish(request, "status", object{"execution_state": "busy"})
	reply := content()
	if reply["status"] == nil {
		reply["status"] = "ok"
	}
	s.send(socket, s.signer.New(strings.TrimSuffix(request.Type, "_request")+"_reply", request, reply))
	s.publish(request, "status", object{"execution_state": "idle"})
}

// refuse answers a request that we do not know, so that no client waits for ever. Other messages need no answer.
func (s *server) refuse(socket zmq4.Socket, request *wire.Message) {
	if strings.HasSuffix(request.Type, "_request") {
		s.answer(socket, request, func() object { return failure(badRequest("kspec does not serve " + request.Type)) })
	}
}

func badRequest(why string) *session.Error { return &session.Error{Name: "BadRequest", Value: why} }

func failure(err *session.Error) object {
	content := err.Content()
	content["status"] = "error"
	return content
}

func (s *server) publish(parent *wire.Message, kind string, content object) {
	message := s.signer.New(kind, parent, content)
	message.Route = [][]byte{[]byte(kind)}
	s.send(s.iopub, message)
}

func (s *server) send(socket zmq4.Socket, message *wire.Message) {
	if err := socket.SendMulti(zmq4.NewMsgFrom(s.signer.Encode(message)...)); err != nil {
		s.log.Printf("could not send %s: %v", message.Type, err)
	}
}
