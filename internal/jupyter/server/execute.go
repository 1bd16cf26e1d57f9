package server

import (
	"context"
	"encoding/json"
	"time"

	"github.com/kspec-go/kspec/internal/jupyter/session"
	"github.com/kspec-go/kspec/internal/jupyter/wire"
)

// stragglerTime is how long a failed cell waits for the rest of a "run all" to arrive.
const stragglerTime = 50 * time.Millisecond

// executeRequest has pointers for what is true unless it is given.
type executeRequest struct {
	Code         string `json:"code"`
	Silent       bool   `json:"silent"`
	StoreHistory *bool  `json:"store_history"`
	StopOnError  *bool  `json:"stop_on_error"`
	// UserExpressions are asked for by name.
	UserExpressions map[string]string `json:"user_expressions"`
}

func unlessFalse(flag *bool) bool { return flag == nil || *flag }

func (s *server) execute(ctx context.Context, request *wire.Message) {
	// The cell can be interrupted from before the client learns that it runs.
	cellCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.mu.Lock()
	s.cancelCell = cancel
	s.mu.Unlock()

	var waiting []*wire.Message
	answerWith(s, request, func(content executeRequest) object {
		reply := object{"user_expressions": refuseEach(content.UserExpressions), "payload": []object{}}
		if err := s.run(cellCtx, request, content); err != nil {
			reply = failure(err)
			if unlessFalse(content.StopOnError) && !content.Silent {
				// They are taken before the reply, so that a request which is made in answer to it does run.
				waiting = s.takeQueue()
			}
		}
		reply["execution_count"] = s.count
		return reply
	})
	for _, next := range waiting {
		if next.Type == "execute_request" {
			s.answer(s.shell, next, func() object { return object{"status": "aborted", "execution_count": s.count} })
		} else {
			s.serveShell(ctx, next)
		}
	}
}

// refuseEach gives each expression the error that the protocol provides for, since CUDA C++ has no values between launches.
func refuseEach(expressions map[string]string) object {
	answers := object{}
	for name := range expressions {
		answers[name] = failure(badRequest("kspec evaluates no expressions; %show displays the tensors of %run"))
	}
	return answers
}

func (s *server) takeQueue() (waiting []*wire.Message) {
	time.Sleep(stragglerTime)
	for range len(s.queue) {
		waiting = append(waiting, <-s.queue)
	}
	return waiting
}

func (s *server) run(ctx context.Context, request *wire.Message, content executeRequest) *session.Error {
	// Editors say which cell this is. Other clients do not.
	var editor struct {
		CellID       string
		DeletedCells []string
	}
	_ = json.Unmarshal(request.Metadata, &editor)
	for _, id := range editor.DeletedCells {
		s.Session.Forget(id)
	}
	if !content.Silent && unlessFalse(content.StoreHistory) {
		s.count++
		s.history = append(s.history, entry{count: s.count, input: content.Code})
	}
	out := &output{count: s.count, publish: func(kind string, body object) {
		if !content.Silent {
			s.publish(request, kind, body)
		}
	}}
	out.publish("execute_input", object{"code": content.Code, "execution_count": s.count})
	endProgress := out.showProgress()
	_, err := s.Session.Execute(ctx, session.Cell{ID: editor.CellID, Count: s.count, Code: content.Code}, out)
	endProgress()
	if err != nil {
		out.publish("error", err.Content())
	}
	if !content.Silent && unlessFalse(content.StoreHistory) {
		s.history[len(s.history)-1].output = out.value
	}
	return err
}
