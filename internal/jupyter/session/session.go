// Package session runs the cells of one notebook, for a Jupyter client or for `kspec notebook`.
//
// A cell's code is defined first, and checked if it has a directive. Then its magics run, each from a file of its name.
package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/jupyter/cells"
	"github.com/kspec-go/kspec/internal/run"
	"github.com/kspec-go/kspec/internal/view"
)

// maxCellBytes is far more than anyone types.
const maxCellBytes = 1 << 20

// Session is the state of a notebook. It is for one goroutine.
type Session struct {
	// defaults are those of --device and --seed.
	defaults front.Settings
	book     cells.Book
	// sources has the text of each cell with code that has run, by its name.
	sources map[string]string
	// compiled has the warnings of each text of definitions that has compiled. Finding its stand-ins took failures, which no cache keeps.
	compiled map[string]string
	// opened keeps devices from cell to cell, by the list that named them, since a GPU takes half a second to open.
	opened map[string]*run.Devices
	// leftOut says what the magics have passed over.
	leftOut []string
	// latest is what %run launched last.
	latest *check.Launched
	// folder is for temporary files. It is empty until one is needed.
	folder string
}

// New starts a session. It opens and loads nothing yet.
func New(defaults front.Settings) *Session {
	return &Session{
		defaults: defaults,
		sources:  map[string]string{}, compiled: map[string]string{}, opened: map[string]*run.Devices{},
	}
}

// Close releases the devices and the temporary files.
func (s *Session) Close() error {
	for _, devices := range s.opened {
		devices.Close()
	}
	return os.RemoveAll(s.folder)
}

// Cell is one request to run code.
type Cell struct {
	// ID stays the same as the cell is edited. Without one, a definition is replaced only by another of its name and parameters.
	ID string
	// Count is the number in the cell's prompt.
	Count int
	Code  string
}

func (c Cell) name() string { return fmt.Sprintf("In[%d]", c.Count) }

// Forget drops the code of a cell that was deleted.
func (s *Session) Forget(cellID string) { s.book.Remove(&cells.Cell{ID: cellID}) }

// execution is one cell as it runs.
type execution struct {
	*Session
	ctx   context.Context
	out   Output
	cell  *cells.Cell
	cases []result.Case
	// named has the kernels that its magics have taken.
	named []string
}

// Execute runs a cell, up to its first error. It returns the cases that the cell judged.
func (s *Session) Execute(ctx context.Context, cell Cell, out Output) ([]result.Case, *Error) {
	r := &execution{Session: s, ctx: ctx, out: out}
	err := r.execute(cell)
	switch own, isOwn := errors.AsType[*Error](err); {
	case err == nil:
		return r.cases, nil
	case ctx.Err() != nil:
		return r.cases, &Error{Interrupted, "the cell was not finished"}
	case isOwn:
		return r.cases, own
	}
	return r.cases, &Error{NotJudged, err.Error()}
}

func (r *execution) execute(cell Cell) (err error) {
	// A panic would cost the notebook its state.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a fault in kspec itself: %v\n%s", cause, debug.Stack())
		}
	}()
	if len(cell.Code) > maxCellBytes {
		return fmt.Errorf("the cell has more than %d MiB; keep such code in a file, and #include it", maxCellBytes>>20)
	}
	if line, body, isSpec := cutSpec(cells.Normalise(cell.Code)); isSpec {
		r.Forget(cell.ID)
		r.cell = &cells.Cell{Name: cell.name(), Code: body}
		r.sources[r.cell.Name] = cells.Normalise(cell.Code)
		return r.invoke(line)
	}
	r.cell = cells.Parse(cell.ID, cell.name(), cell.Code)
	if slices.ContainsFunc(r.cell.Magics, func(line string) bool { return isOneOf(line, "%%spec") }) {
		return errors.New("%%spec must start its cell, since the rest of the cell is Go; only comments may stand above it")
	}
	before := r.book.Clone()
	if r.book.Put(r.cell); r.cell.HasCode() {
		r.sources[r.cell.Name] = r.cell.Text
	}
	lines := r.cell.Magics
	switch {
	case r.cell.HasDirective && !slices.ContainsFunc(lines, replacesCheck):
		lines = slices.Insert(lines, 0, "%check")
	case r.cell.HasCode() && !r.cell.HasDirective:
		if err := r.define(); err != nil {
			if r.ctx.Err() != nil {
				r.book = before
			}
			return err
		}
	}
	if err := r.invokeAll(lines); err != nil {
		return err
	}
	if r.cell.HasDirective {
		r.noteUnchecked()
	}
	return nil
}

// noteUnchecked says which of the cell's kernels lost their check to magics that took others.
func (r *execution) noteUnchecked() {
	for _, name := range r.latestKernels(check.Options{}) {
		if name = cmp.Or(name, r.cell.Kernels[0]); !slices.Contains(r.named, name) {
			phrase := fmt.Sprintf("%s: the magics of the cell do not check %s", r.cell.Name, name)
			r.leftOut = append(r.leftOut, phrase)
			r.show(view.LeftOut([]string{phrase}))
		}
	}
}

func (r *execution) show(views ...view.View) {
	if stacked := view.Stack(views...); stacked != (view.View{}) {
		r.out.Emit(Item{Type: DisplayData, View: stacked})
	}
}

// answer shows a result that is the cell's value.
func (r *execution) answer(value view.View) { r.out.Emit(Item{Type: ExecuteResult, View: value}) }

func (r *execution) print(stream, text string) {
	if shown := view.Text(text); shown != (view.View{}) {
		r.out.Emit(Item{Type: Stream, Name: stream, View: shown})
	}
}

func (s *Session) temporaryFolder() (_ string, err error) {
	if s.folder == "" {
		s.folder, err = os.MkdirTemp("", "kspec-notebook-")
	}
	return s.folder, err
}
