package session

import (
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/view"
)

// Output receives what a cell shows. It is called from one goroutine at a time.
type Output interface {
	Emit(Item)
	// Progress moves the cell's one bar. Done is from 0 to 1.
	Progress(done float64, label string)
}

// The types of Item, as the protocol and the notebook format spell them.
const (
	DisplayData   = "display_data"
	ExecuteResult = "execute_result"
	Stream        = "stream"
)

// Item is one output of a cell.
type Item struct {
	Type string
	View view.View
	// Name is "stdout" or "stderr" for a stream, which has only the view's text.
	Name string
}

// Content is the item as both a message and a notebook hold it. Count is the cell's.
func (i Item) Content(count int) map[string]any {
	if i.Type == Stream {
		return map[string]any{"name": i.Name, "text": i.View.Text + "\n"}
	}
	content := map[string]any{
		"data":     map[string]any{"text/plain": i.View.Text, "text/html": i.View.Standalone()},
		"metadata": map[string]any{},
	}
	if i.Type == ExecuteResult {
		content["execution_count"] = count
	}
	return content
}

// Error is why a cell did not pass.
type Error struct {
	Name, Value string
}

// The names of errors.
const (
	// Failed alone blames a kernel.
	Failed      = "Failed"
	NotJudged   = "NotJudged"
	Interrupted = "Interrupted"
)

func (e *Error) Error() string { return e.Value }

// Status is the verdict that the error stands for.
func (e *Error) Status() result.Status {
	if e.Name == Failed {
		return result.Fail
	}
	return result.Error
}

// Content is the error as both a message and a notebook hold it.
func (e *Error) Content() map[string]any {
	value := plain.Text(e.Value)
	return map[string]any{"ename": e.Name, "evalue": value, "traceback": strings.Split(e.Name+": "+value, "\n")}
}
