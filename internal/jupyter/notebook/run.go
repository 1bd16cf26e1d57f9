package notebook

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/jupyter/session"
)

// Watcher follows a run.
type Watcher interface {
	session.Output
	// Started and Ended frame each cell. The error is nil if it passed.
	Started(count int)
	Ended(err *session.Error)
}

// Run runs every cell in order, whatever becomes of the earlier ones, and puts the outputs in the notebook.
// The name is the notebook's in the cases. Once ctx ends, the remaining cells are recorded as not finished.
func (n *Notebook) Run(ctx context.Context, s *session.Session, name string, watcher Watcher) (cases []result.Case) {
	if metadata, isObject := n.document["metadata"].(object); isObject {
		metadata["language_info"] = session.LanguageInfo()
	}
	count, uses := 0, map[[2]string]int{}
	for _, cell := range n.cells {
		cell.saved["outputs"], cell.saved["execution_count"] = []any{}, nil
		if strings.TrimSpace(cell.source) == "" || cell.isSkipped() {
			continue
		}
		count++
		for _, c := range cell.run(ctx, s, count, watcher) {
			// One kernel is often checked in several cells, as it is mended.
			key := [2]string{c.Name, c.Device}
			if uses[key]++; uses[key] > 1 {
				c.Name += fmt.Sprintf(" #%d", uses[key])
			}
			c.Name, c.Kernel = name+": "+c.Name, name+": "+c.Kernel
			cases = append(cases, c)
		}
	}
	return cases
}

func (c codeCell) isSkipped() bool { return slices.Contains(c.tags, "skip-execution") }

// LeftOut says which cells Run passes over.
func (n *Notebook) LeftOut() (leftOut []string) {
	for i, cell := range n.cells {
		if cell.isSkipped() {
			leftOut = append(leftOut, fmt.Sprintf("code cell %d: tagged skip-execution", i+1))
		}
	}
	return leftOut
}

// noDevice stands for the device of a cell that ended before it reached one.
const noDevice = "none"

func (c codeCell) run(ctx context.Context, s *session.Session, count int, watcher Watcher) []result.Case {
	name := fmt.Sprintf("In[%d]", count)
	whole := result.Case{Name: name, Kernel: name, File: name, Device: noDevice, Status: result.Error}
	if err := judge.Interruption(ctx); err != nil {
		whole.Reason = err.Error()
		return []result.Case{whole}
	}
	out := &recorder{Watcher: watcher, count: count, outputs: []any{}}
	watcher.Started(count)
	cases, err := s.Execute(ctx, session.Cell{ID: c.id, Count: count, Code: c.source}, out)
	watcher.Ended(err)
	if err != nil {
		out.record("error", err.Content())
		if !slices.ContainsFunc(cases, func(c result.Case) bool { return c.Status == err.Status() }) {
			whole.Status, whole.Reason = err.Status(), err.Value
			cases = append(cases, whole)
		}
	}
	c.saved["outputs"], c.saved["execution_count"] = out.outputs, count
	if slices.Contains(c.tags, "raises-exception") && ctx.Err() == nil {
		excuse(cases)
	}
	return cases
}

// excuse honours the tag by which Jupyter's own tools let a cell fail.
func excuse(cases []result.Case) {
	for i := range cases {
		if c := &cases[i]; c.Status == result.Fail || c.Status == result.Error {
			c.Status, c.Reason = result.Skip, strings.TrimSpace("the cell is tagged raises-exception\n"+c.Reason)
		}
	}
}

// recorder keeps a cell's outputs, less its progress.
type recorder struct {
	Watcher
	count   int
	outputs []any
}

func (r *recorder) Emit(item session.Item) {
	r.record(item.Type, item.Content(r.count))
	r.Watcher.Emit(item)
}

func (r *recorder) record(kind string, content object) {
	content["output_type"] = kind
	r.outputs = append(r.outputs, content)
}
