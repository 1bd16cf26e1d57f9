package server_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/jupyter/session"
	"github.com/kspec-go/kspec/internal/jupyter/wire"
	"github.com/kspec-go/kspec/internal/view"
)

// puppet does what a cell's code says, and answers with all that it has been told.
type puppet struct{ told []string }

func (p *puppet) Execute(ctx context.Context, cell session.Cell, out session.Output) ([]result.Case, *session.Error) {
	p.told = append(p.told, cell.ID+cell.Code)
	if cell.Code != "work" {
		out.Emit(session.Item{Type: session.ExecuteResult, View: view.Text(strings.Join(p.told, " "))})
		return nil, nil
	}
	// The bar is drawn again although nothing moves it.
	out.Progress(0.5, "working")
	<-ctx.Done()
	return nil, &session.Error{Name: session.Interrupted}
}

func (p *puppet) Forget(id string)                          { p.told = append(p.told, "-"+id) }
func (p *puppet) Complete(before string) ([]string, string) { return []string{before}, "é" }
func (p *puppet) Inspect(_, after string) string            { return after }

func (c *client) execute(code string) *wire.Message {
	return c.send(c.shell, "execute_request", object{"code": code})
}

// told asks the puppet what it has been told.
func (c *client) told() string {
	request := c.execute("?")
	c.reply(c.shell, request)
	messages := c.until(request, session.ExecuteResult)
	return fmt.Sprint(c.content(messages[len(messages)-1])["data"].(object)["text/plain"])
}

func types(messages []*wire.Message) string {
	var all []string
	for _, message := range messages {
		all = append(all, message.Type)
	}
	return strings.Join(all, " ")
}

func TestBadMessagesAreDropped(t *testing.T) {
	c := start(t, &puppet{})
	for _, key := range []string{"", "wrong"} {
		c.post(c.shell, wire.NewSigner(key), c.signer.New("execute_request", nil, object{"code": "unsigned"}))
		c.post(c.control, wire.NewSigner(key), c.signer.New("shutdown_request", nil, object{}))
	}
	c.must(c.shell.Send(zmq4.NewMsgString("noise")))
	c.ask(c.control, "kernel_info_request", object{})
	for kind, content := range map[string]object{"execute_request": {"code": 5}, "debug_request": {}} {
		if reply := c.ask(c.shell, kind, content); reply["ename"] != "BadRequest" {
			t.Errorf("%s: got %v", kind, reply)
		}
	}
	if got := c.told(); got != "?" {
		t.Errorf("the session was told %q", got)
	}
}

func TestACellCanBeInterruptedAndStopsTheOthers(t *testing.T) {
	c := start(t, &puppet{})
	for _, interrupt := range []func(){func() { c.ask(c.control, "interrupt_request", object{}) }, func() { c.signals <- os.Interrupt }} {
		work, queued := c.execute("work"), c.execute("queued")
		info := c.send(c.shell, "kernel_info_request", object{})
		c.until(work, "update_display_data")
		c.must(c.heartbeat.Send(zmq4.NewMsgString("ping")))
		if pong, err := c.heartbeat.Recv(); err != nil || string(pong.Bytes()) != "ping" {
			t.Errorf("the heartbeat gave %v, %v", pong, err)
		}
		interrupt()
		got := fmt.Sprint(c.reply(c.shell, work)["ename"], " ", c.reply(c.shell, queued)["status"], " ", c.reply(c.shell, info)["status"])
		if got != "Interrupted aborted ok" {
			t.Errorf("got %s", got)
		}
		if rest := types(c.until(work, "")); strings.ReplaceAll(rest, "update_display_data ", "") != "error status" {
			t.Errorf("there is one bar, but after it came %s", rest)
		}
	}
	if got := c.told(); got != "work work ?" {
		t.Errorf("the session was told %q", got)
	}
}

func TestAClientMayGoOnAfterAnError(t *testing.T) {
	c := start(t, &puppet{})
	work, next := c.send(c.shell, "execute_request", object{"code": "work", "stop_on_error": false}), c.execute("next")
	c.until(work, "execute_input")
	c.ask(c.control, "interrupt_request", object{})
	if c.reply(c.shell, work); c.reply(c.shell, next)["status"] != "ok" {
		t.Error("the next cell did not run")
	}
}

func TestAnEditorsCellsAndSilence(t *testing.T) {
	c := start(t, &puppet{})
	request := c.signer.New("execute_request", nil, object{"code": ":a", "silent": true})
	request.Metadata = []byte(`{"cellId": "new", "deletedCells": ["old"]}`)
	if reply := c.reply(c.shell, c.post(c.shell, c.signer, request)); reply["execution_count"] != 0.0 {
		t.Errorf("got %v", reply)
	}
	if got := types(c.until(request, "")); got != "status status" {
		t.Errorf("a silent cell sent %s", got)
	}
	if got := c.told(); got != "-old new:a ?" {
		t.Errorf("the session was told %q", got)
	}
}

func TestQueries(t *testing.T) {
	c := start(t, &puppet{})
	for _, code := range []string{"a", "b\nc", "a"} {
		c.reply(c.shell, c.execute(code))
	}
	for _, test := range []struct {
		kind    string
		content object
		want    string
	}{
		{"complete_request", object{"code": "𝑥é rest", "cursor_pos": 2}, "cursor_end:2 cursor_start:1 matches:[𝑥é]"},
		{"inspect_request", object{"code": "ab", "cursor_pos": 1}, "data:map[text/plain:b] found:true"},
		{"inspect_request", object{"code": "ab", "cursor_pos": 99}, "found:false"},
		{"is_complete_request", object{"code": "void f() {"}, "indent:     status:incomplete"},
		{"history_request", object{"hist_access_type": "tail", "n": 1, "output": true}, "history:[[1 3 [a a b\nc a]]]"},
		{"history_request", object{"hist_access_type": "range", "start": 2, "stop": 3}, "history:[[1 2 b\nc]]"},
		{"history_request", object{"hist_access_type": "range", "session": -1}, "history:[]"},
		{"history_request", object{"hist_access_type": "search", "pattern": "?*", "unique": true}, "history:[[1 2 b\nc] [1 3 a]]"},
		{"execute_request", object{"silent": true, "user_expressions": object{"a": "x"}}, "user_expressions:map[a:map[ename:BadRequest"},
		{"comm_info_request", object{}, "comms:map[]"},
	} {
		if got := fmt.Sprint(c.ask(c.shell, test.kind, test.content)); !strings.Contains(got, test.want) {
			t.Errorf("%s %v: got %s, want %s", test.kind, test.content, got, test.want)
		}
	}
}

func TestShutdownEndsARunningCell(t *testing.T) {
	c := start(t, &puppet{})
	c.until(c.execute("work"), "execute_input")
	if reply := c.ask(c.control, "shutdown_request", object{"restart": true}); reply["restart"] != true {
		t.Errorf("got %v", reply)
	}
	select {
	case err := <-c.ended:
		c.must(err)
	case <-time.After(30 * time.Second):
		t.Error("the kernel is still running")
	}
}
