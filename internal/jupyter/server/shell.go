package server

import (
	"context"
	"encoding/json"
	"unicode/utf8"

	"github.com/kspec-go/kspec/internal/jupyter/cells"
	"github.com/kspec-go/kspec/internal/jupyter/session"
	"github.com/kspec-go/kspec/internal/jupyter/wire"
)

func (s *server) serveShell(ctx context.Context, request *wire.Message) {
	switch request.Type {
	case "execute_request":
		s.execute(ctx, request)
	case "kernel_info_request":
		s.answer(s.shell, request, s.kernelInfo)
	case "complete_request":
		answerWith(s, request, s.complete)
	case "inspect_request":
		answerWith(s, request, s.inspect)
	case "is_complete_request":
		answerWith(s, request, isComplete)
	case "history_request":
		answerWith(s, request, s.history.find)
	case "comm_info_request":
		s.answer(s.shell, request, func() object { return object{"comms": object{}} })
	case "comm_open":
		s.closeComm(request)
	case "shutdown_request":
		s.shutDown(s.shell, request)
	default:
		s.refuse(s.shell, request)
	}
}

// answerWith gives a handler the request's content.
func answerWith[Content any](s *server, request *wire.Message, handler func(Content) object) {
	s.answer(s.shell, request, func() object {
		var content Content
		if err := json.Unmarshal(request.Content, &content); err != nil {
			return failure(badRequest(err.Error()))
		}
		return handler(content)
	})
}

func (s *server) kernelInfo() object {
	return object{
		"protocol_version": wire.Version, "implementation": "kspec", "implementation_version": s.Version,
		"language_info": session.LanguageInfo(), "help_links": []object{}, "debugger": false,
		"banner": "kspec " + s.Version + "\nWrite a CUDA kernel under a // kspec: directive, or try %help.",
	}
}

// codeAt is code with a cursor, which counts code points.
type codeAt struct {
	Code   string `json:"code"`
	Cursor int    `json:"cursor_pos"`
}

func (c codeAt) cut() (before, after string) {
	runes := []rune(c.Code)
	at := min(max(c.Cursor, 0), len(runes))
	return string(runes[:at]), string(runes[at:])
}

func (s *server) complete(at codeAt) object {
	before, _ := at.cut()
	matches, replaced := s.Session.Complete(before)
	end := utf8.RuneCountInString(before)
	return object{
		"matches": append([]string{}, matches...), "metadata": object{},
		"cursor_start": end - utf8.RuneCountInString(replaced), "cursor_end": end,
	}
}

func (s *server) inspect(at codeAt) object {
	help, data := s.Session.Inspect(at.cut()), object{}
	if help != "" {
		data["text/plain"] = help
	}
	return object{"found": help != "", "data": data, "metadata": object{}}
}

func isComplete(at codeAt) object {
	status, indent := cells.Completeness(at.Code)
	if status == cells.Incomplete {
		return object{"status": status, "indent": indent}
	}
	return object{"status": status}
}

// closeComm tells a widget that nothing here will talk to it.
func (s *server) closeComm(open *wire.Message) {
	var comm struct {
		ID string `json:"comm_id"`
	}
	s.publish(open, "status", object{"execution_state": "busy"})
	if json.Unmarshal(open.Content, &comm) == nil {
		s.publish(open, "comm_close", object{"comm_id": comm.ID, "data": object{}})
	}
	s.publish(open, "status", object{"execution_state": "idle"})
}
