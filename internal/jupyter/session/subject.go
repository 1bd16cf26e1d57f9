package session

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/jupyter/cells"
	"github.com/kspec-go/kspec/internal/view"
)

// subject is a kernel that a magic names: one of a cell, or a file.
type subject struct {
	name string
	// unit is nil for a file, whose path is the name.
	unit *cells.Unit
	// chosen is true if the name picks one of several kernels in the cell.
	chosen bool
}

func isPath(name string) bool { return strings.ContainsAny(name, `./\`) }

// subjects with no names is the kernel that ran last.
func (r *run) subjects(names []string) (found []subject, err error) {
	if len(names) == 0 {
		names = []string{""}
	}
	for _, name := range names {
		s, err := r.subject(name)
		if err != nil {
			return nil, err
		}
		found = append(found, s)
	}
	return found, nil
}

func (r *run) subject(name string) (subject, error) {
	if isPath(name) {
		return subject{name: name}, nil
	}
	cell, known := r.book.Find(name), r.book.Kernels()
	switch {
	case len(known) == 0:
		return subject{}, errors.New("no kernel has been defined yet; run a cell that has one")
	case cell == nil:
		return subject{}, fmt.Errorf("there is no kernel %q; there are %s", name, strings.Join(known, ", "))
	}
	unit := r.book.Join(cell, cell.Kernels[0]+".cell.cu")
	return subject{name: cmp.Or(name, cell.Kernels[0]), unit: unit, chosen: name != "" && len(cell.Kernels) > 1}, nil
}

// list has at least one case.
func (r *run) list(s subject, options check.Options) (cases []*check.Case, err error) {
	if options.Against != "" {
		if options.Against, err = r.pathOf(options.Against); err != nil {
			return nil, err
		}
	}
	if s.chosen {
		options.Set = slices.Insert(slices.Clone(options.Set), 0, "kernel="+s.name)
	}
	if s.unit == nil {
		cases, err = check.List(s.name, options)
	} else {
		cases, err = check.ListSource(s.unit.File, s.unit.Text, options)
	}
	if err == nil && len(cases) == 0 {
		err = fmt.Errorf("%s has no dtype of --dtype", s.name)
	}
	return cases, s.explain(err)
}

// pathOf gives a kernel a file, if it has none.
func (r *run) pathOf(name string) (string, error) {
	s, err := r.subject(name)
	if err != nil || s.unit == nil {
		return name, err
	}
	folder, err := r.temporaryFolder()
	if err != nil {
		return "", err
	}
	path := filepath.Join(folder, s.name+".cu")
	return path, os.WriteFile(path, []byte(s.unit.Text), 0o666)
}

// explain gives an error the cells' own lines.
func (s subject) explain(err error) error {
	if err == nil || s.unit == nil {
		return err
	}
	return errors.New(s.unit.Translate(err.Error()))
}

// translate gives results the cells' own lines, and makes magics of their commands.
func translate(cases []result.Case, subjects ...subject) (_ []result.Case, err error) {
	for _, s := range subjects {
		if s.unit == nil {
			continue
		}
		if cases, err = cells.Translated(s.unit, cases); err != nil {
			return nil, err
		}
	}
	asMagic := func(command *string) {
		rest, isOurs := strings.CutPrefix(*command, "kspec ")
		if *command = ""; isOurs {
			*command = "%" + rest
		}
	}
	for i := range cases {
		asMagic(&cases[i].Replay)
		for k := range cases[i].Findings {
			asMagic(&cases[i].Findings[k].Replay)
		}
	}
	return cases, nil
}

// listings draws each of the subjects' cells, or their files.
func listings(draw func(file, text string, cases []result.Case) view.View, cases []result.Case, subjects ...subject) view.View {
	var views []view.View
	drawn := map[*cells.Cell]bool{}
	for _, s := range subjects {
		if s.unit == nil {
			text, _ := os.ReadFile(s.name) // A view can do without it.
			views = append(views, draw(s.name, string(text), cases))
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
