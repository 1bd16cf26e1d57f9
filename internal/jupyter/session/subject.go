package session

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/jupyter/cells"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/run"
	"github.com/kspec-go/kspec/internal/view"
)

// cellExtension ends the name under which the engine gets the code of a kernel of the notebook.
const cellExtension = ".cell.cu"

// subject is what a magic names: a kernel of a cell, a file or a folder.
type subject struct {
	name string
	// unit is nil where the name is a path.
	unit *cells.Unit
	// chosen is true if the name picks one of several kernels in the cell.
	chosen bool
	// against is the code of the kernel of --against, if that is in a cell.
	against *cells.Unit
	run.Listing
}

func isPath(name string) bool { return strings.ContainsAny(name, `./\`) }

// subjects lists the cases of each name. With no names, it takes the kernels of the cell that ran last.
func (r *execution) subjects(names []string, options check.Options) (found []*subject, err error) {
	wholeCell := len(names) == 0
	if wholeCell {
		names = r.latestKernels(options)
	}
	for _, name := range names {
		s, err := r.subject(name)
		if err != nil {
			return nil, err
		}
		if err := r.list(s, options); err != nil {
			return nil, s.explain(err)
		}
		// The kernels of a cell that have no directive are missed once, and only if the whole cell was asked for.
		if wholeCell && found == nil && directive.ChosenKernel(options.Set) == "" {
			s.NoteUndirected(s.name, s.Cases())
		}
		found, r.named = append(found, s), append(r.named, s.name)
	}
	return found, explain(together(found).Verify(names), found...)
}

// latestKernels names those kernels of the latest cell that its directives are for.
func (r *execution) latestKernels(options check.Options) (names []string) {
	cell := r.book.Find("")
	if cell == nil {
		return []string{""}
	}
	// An error comes again when the kernel is listed.
	cases, _ := check.ListSource(cellExtension, cell.Code, check.Options{Set: options.Set, Golden: options.Golden})
	for _, c := range cases {
		name := functionName(strings.TrimPrefix(c.Kernel, cellExtension))
		if slices.Contains(cell.Kernels, name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return []string{""}
	}
	return names
}

var qualifiedName = regexp.MustCompile(`(?:\w+::)*(\w+)`)

// functionName is the name by which a notebook knows a kernel such as ops::softmax<T>.
func functionName(kernel string) string {
	if match := qualifiedName.FindStringSubmatch(kernel); match != nil {
		return match[1]
	}
	return ""
}

// subject takes the empty name for the whole of the latest cell.
func (r *execution) subject(name string) (*subject, error) {
	if isPath(name) {
		return &subject{name: name}, nil
	}
	cell, known := r.book.Find(name), r.book.Kernels()
	switch info, err := os.Stat(name); {
	case cell == nil && err == nil && info.IsDir():
		return &subject{name: name}, nil
	case len(known) == 0:
		return nil, errors.New("no kernel has been defined yet; run a cell that has one")
	case cell == nil:
		return nil, fmt.Errorf("there is no kernel %q; there are %s", name, strings.Join(known, ", "))
	}
	s := &subject{name: cmp.Or(name, cell.Kernels[0]), chosen: name != "" && len(cell.Kernels) > 1}
	s.unit = r.book.Join(cell, s.name+cellExtension)
	s.unit.Kernel = s.name
	return s, nil
}

// list gives a subject its cases.
func (r *execution) list(s *subject, options check.Options) error {
	if err := r.setAgainst(s, &options); err != nil {
		return err
	}
	if s.unit == nil {
		s.Listing = *run.List([]string{s.name}, options)
		return nil
	}
	given := directive.ChosenKernel(options.Set)
	switch {
	case s.chosen && given == "":
		options.Set = append(slices.Clip(options.Set), "kernel="+s.name)
	case s.chosen && functionName(given) != s.name:
		return fmt.Errorf("the magic names the kernel %s, but --set names %s", s.name, given)
	}
	cases, err := check.ListSource(s.unit.File, s.unit.Text, options)
	s.Add(s.name, cases, nil)
	return err
}

// setAgainst hands the engine the kernel of --against, if that is in a cell.
func (r *execution) setAgainst(s *subject, options *check.Options) error {
	if options.Against == "" || isPath(options.Against) {
		return nil
	}
	old, err := r.subject(options.Against)
	if err != nil {
		return err
	}
	if old.name == s.name {
		return fmt.Errorf("%s would be compared with itself; give the old kernel another name", s.name)
	}
	s.against = old.unit
	options.Against, options.AgainstText, options.AgainstKernel = old.unit.File, old.unit.Text, old.name
	return nil
}

// together is the listings of some subjects as one.
func together(subjects []*subject) *run.Listing {
	all := &run.Listing{}
	for _, s := range subjects {
		all.Kernels = append(all.Kernels, s.Kernels...)
		all.LeftOut = append(all.LeftOut, s.LeftOut...)
		all.Files = append(all.Files, s.Files...)
	}
	return all
}

// replay is the run.Replay of a notebook.
func replay(file, device string, options check.Options) string {
	name, inCell := strings.CutSuffix(file, cellExtension)
	if inCell {
		isImplied := func(setting string) bool { return setting == "kernel="+name }
		options.Set = slices.DeleteFunc(slices.Clone(options.Set), isImplied)
	}
	options.Against = strings.TrimSuffix(options.Against, cellExtension)
	return "%check " + plain.Command(append([]string{name, "--device", device}, front.Args(options)...)...)
}

func (r *execution) progress(s *subject) run.Progress {
	return func(done float64, label string) { r.out.Progress(done, s.explain(errors.New(label)).Error()) }
}

// unitsOf has the code of the subjects that are in cells, and of the kernels that they are compared with.
func unitsOf(subjects []*subject) (units []*cells.Unit) {
	for _, s := range subjects {
		units = append(units, s.unit, s.against)
	}
	return slices.DeleteFunc(units, func(unit *cells.Unit) bool { return unit == nil })
}

func (s *subject) explain(err error) error { return explain(err, s) }

// explain gives an error the cells' own lines.
func explain(err error, subjects ...*subject) error {
	for _, unit := range unitsOf(subjects) {
		if err != nil {
			err = errors.New(unit.Translate(err.Error()))
		}
	}
	return err
}

// translate gives results the cells' own lines.
func translate(cases []result.Case, subjects ...*subject) (_ []result.Case, err error) {
	for _, unit := range unitsOf(subjects) {
		if cases, err = cells.Translated(unit, cases); err != nil {
			return nil, err
		}
	}
	return cases, nil
}

// listings draws each of the subjects' cells, or their files.
func listings(draw func(file, text string, cases []result.Case) view.View, cases []result.Case, subjects ...*subject) view.View {
	var views []view.View
	drawn := map[*cells.Cell]bool{}
	for _, s := range subjects {
		if s.unit == nil {
			for _, file := range s.Files {
				text, _ := os.ReadFile(file) // A view can do without it.
				views = append(views, draw(file, string(text), cases))
			}
			continue
		}
		for _, cell := range s.unit.Cells {
			if !drawn[cell] {
				views, drawn[cell] = append(views, draw(cell.Name, cell.Text, cases)), true
			}
		}
	}
	return view.Stack(views...)
}
