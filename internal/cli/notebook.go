package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/jupyter/notebook"
	"github.com/kspec-go/kspec/internal/jupyter/session"
	"github.com/kspec-go/kspec/internal/plain"
)

type notebookFlags struct {
	overrides front.Overrides
	reports   *front.Reports
	// inPlace is true if --output names the notebook itself.
	inPlace bool
	book    *notebook.Notebook
}

func notebookCommand() *cobra.Command {
	var f notebookFlags
	cmd := &cobra.Command{
		Use:   "notebook FILE.ipynb",
		Short: "Run a notebook as a test suite, with no Python",
		Long: `Notebook runs every cell of a kspec notebook in order, in the notebook's folder.

It exits 0 if every case passed, 1 if a kernel is at fault, and 2 if kspec could not judge.`,
		Example: `  kspec notebook softmax.ipynb --junit out/junit.xml
  kspec notebook softmax.ipynb --device cuda --output out/softmax.ipynb`,
		Args:              needs(cobra.ExactArgs(1), "one .ipynb file"),
		ValidArgsFunction: completeFiles("ipynb"),
		RunE:              f.execute,
	}
	set := cmd.Flags()
	set.SortFlags = false
	f.overrides = front.NewOverrides(set)
	f.reports = front.NewReports(set, front.Results, front.Format{
		Flag: "output", Usage: "save the notebook with its new outputs as this `file`",
		Write: f.writeOutput, Recognises: notebook.IsCopy, InPlace: true,
	})
	return cmd
}

func (f *notebookFlags) execute(cmd *cobra.Command, args []string) (err error) {
	started, path := time.Now(), filepath.Clean(args[0])
	f.inPlace = front.IsSameFile(path, cmd.Flag("output").Value.String())
	if f.book, err = notebook.Read(path); err != nil {
		return err
	}
	s, err := newSession(f.overrides)
	if err != nil {
		return err
	}
	defer s.Close()
	var cases []result.Case
	out := cmd.OutOrStdout()
	console := &notebookConsole{out: out, bar: progressBar{out: cmd.ErrOrStderr()}}
	err = inFolder(filepath.Dir(path), func() { cases = f.book.Run(cmd.Context(), s, filepath.ToSlash(path), console) })
	report := s.Report(cases)
	report.LeftOut = append(report.LeftOut, f.book.LeftOut()...)
	report.Seconds = result.Number(time.Since(started).Seconds())
	if err == nil && len(report.Cases) == 0 {
		err = fmt.Errorf("no case ran: no cell of %s has a `// kspec:` directive, or a magic that judges a kernel", path)
	} else {
		summary := consoleOf(out)
		err = errors.Join(err, summary.Header(out, report), summary.Summary(out, report))
	}
	return errors.Join(err, conclude(cmd, report, f.reports))
}

// writeOutput marks a notebook that does not replace its original as a copy, which a later run may replace.
func (f *notebookFlags) writeOutput(w io.Writer, _ *result.Report) error {
	if !f.inPlace {
		f.book.MarkAsCopy()
	}
	return f.book.Write(w)
}

// inFolder gives a notebook the working directory that Jupyter would, and leaves the paths of the flags as they were meant.
func inFolder(folder string, run func()) error {
	before, err := os.Getwd()
	if err != nil {
		return err
	}
	if err := os.Chdir(folder); err != nil {
		return err
	}
	run()
	return os.Chdir(before)
}

// notebookConsole prints each cell's outputs as they come. They have a margin, so that none can pass for a command to a CI runner.
type notebookConsole struct {
	out io.Writer
	bar progressBar
	// heading is printed before the cell's first output.
	heading string
}

func (c *notebookConsole) Started(count int) { c.heading = fmt.Sprintf("In[%d]\n", count) }

func (c *notebookConsole) Progress(done float64, label string) { c.bar.show(done, label) }

func (c *notebookConsole) Emit(item session.Item) { c.print(item.View.Text) }

func (c *notebookConsole) Ended(err *session.Error) {
	if c.bar.clear(); err != nil {
		c.print(err.Name + ": " + err.Value)
	}
}

func (c *notebookConsole) print(text string) {
	c.bar.clear()
	fmt.Fprint(c.out, c.heading)
	for line := range strings.SplitSeq(plain.Text(text), "\n") {
		fmt.Fprintln(c.out, strings.TrimRight("  | "+line, " "))
	}
	fmt.Fprintln(c.out)
	c.heading = ""
}
