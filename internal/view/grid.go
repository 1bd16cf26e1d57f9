package view

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/judge"
)

// maxGridRows bounds a grid. Rows that passed are the first to be left out.
const maxGridRows = 200

// verdictColumn holds the status of a check, which may fail for a reason that no one shape shows.
const verdictColumn = "verdict"

// titleAxis tells apart the specs of one kernel. It ends with a space, as no axis of a matrix does.
const titleAxis = "name "

// Grid shows verdicts in green and red: a column for each shape, and a row for each dtype, tile and so on.
func Grid(cases []result.Case) View {
	if len(cases) == 0 {
		return View{}
	}
	g := grid{byLabels: map[string]*gridRow{}, axes: rowAxes(cases)}
	for i := range cases {
		g.add(&cases[i])
	}
	omitted := g.shorten()
	columns := g.columns()

	header := slices.Concat(g.axes, columns)
	lines := [][]string{header}
	for _, row := range g.rows {
		line := slices.Clone(row.Labels)
		for _, column := range columns {
			row.Cells = append(row.Cells, row.byColumn[column])
			line = append(line, row.byColumn[column].Mark())
		}
		lines = append(lines, line)
	}
	return draw("grid", map[string]any{"Axes": g.axes, "Columns": columns, "Rows": g.rows, "Omitted": omitted}, aligned(lines)+"\n"+omitted)
}

type grid struct {
	axes     []string
	rows     []*gridRow
	byLabels map[string]*gridRow
}

type gridRow struct {
	Labels   []string
	Cells    []gridCell
	byColumn map[string]gridCell
	worst    result.Status
}

// gridCell has no status where nothing ran.
type gridCell struct {
	Status result.Status
	Title  string
}

// Mark tells the status without colour.
func (c gridCell) Mark() string {
	return map[result.Status]string{result.Pass: "✓", result.Fail: "✗", result.Error: "?", result.Skip: "–", "": "·"}[c.Status]
}

// rowAxes names what tells the rows apart: the kernel and the spec if they vary, the dtype, the other axes but the shape, and the device.
func rowAxes(cases []result.Case) (axes []string) {
	others := map[string]bool{}
	for i := range cases {
		for name := range cases[i].Axes {
			others[name] = true
		}
	}
	if others["kernel"] || slices.ContainsFunc(cases, func(c result.Case) bool { return c.Kernel != cases[0].Kernel }) {
		axes = append(axes, "kernel")
	}
	kernels := GroupBy(cases, func(c result.Case) string { return c.Kernel })
	if slices.ContainsFunc(kernels, func(k Group[string, result.Case]) bool { return len(GroupBy(k.Items, TitleOf)) > 1 }) {
		axes = append(axes, titleAxis)
	}
	if others["dtype"] {
		axes = append(axes, "dtype")
	}
	for _, name := range []string{"kernel", "dtype", "shape", "device"} {
		delete(others, name)
	}
	return append(append(axes, slices.Sorted(maps.Keys(others))...), "device")
}

func (g *grid) add(c *result.Case) {
	row := g.rowOf(c)
	row.put(cmp.Or(c.Axes["shape"], verdictColumn), gridCell{c.Status, c.Name + ": " + string(c.Status)})
	if c.Search == nil {
		return
	}
	for _, o := range c.Search.Outcomes {
		cell := gridCell{result.Pass, fmt.Sprintf("%s: %d of %d trials passed", o.Shapes, o.Passed, o.Passed+o.Failed)}
		if o.Failed > 0 {
			cell.Status = result.Fail
		}
		row.put(o.Shapes, cell)
	}
}

func (g *grid) rowOf(c *result.Case) *gridRow {
	own := map[string]string{"kernel": c.Kernel, "device": c.Device, titleAxis: strings.TrimPrefix(TitleOf(*c), c.Kernel+" ")}
	labels := make([]string, len(g.axes))
	for i, axis := range g.axes {
		labels[i] = cmp.Or(own[axis], c.Axes[axis])
	}
	key := strings.Join(labels, "\x00")
	if g.byLabels[key] == nil {
		g.byLabels[key] = &gridRow{Labels: labels, byColumn: map[string]gridCell{}}
		g.rows = append(g.rows, g.byLabels[key])
	}
	return g.byLabels[key]
}

func (r *gridRow) put(column string, cell gridCell) {
	if judge.Severity(cell.Status) > judge.Severity(r.byColumn[column].Status) {
		r.byColumn[column] = cell
	}
	if judge.Severity(cell.Status) > judge.Severity(r.worst) {
		r.worst = cell.Status
	}
}

// shorten keeps the worst rows of a long grid, and says how many it dropped.
func (g *grid) shorten() string {
	extra := len(g.rows) - maxGridRows
	if extra <= 0 {
		return ""
	}
	slices.SortStableFunc(g.rows, func(a, b *gridRow) int { return judge.Severity(b.worst) - judge.Severity(a.worst) })
	g.rows = g.rows[:maxGridRows]
	return fmt.Sprintf("and %d more rows, none of them worse", extra)
}

var digits = regexp.MustCompile(`\d+`)

// columns has the verdict first, and then the shapes by their numbers.
func (g *grid) columns() []string {
	keys := map[string]string{}
	for _, row := range g.rows {
		for column := range row.byColumn {
			if _, has := keys[column]; !has {
				keys[column] = digits.ReplaceAllStringFunc(column, func(number string) string { return fmt.Sprintf("%020s", number) })
			}
		}
	}
	if _, has := keys[verdictColumn]; has {
		keys[verdictColumn] = ""
	}
	return slices.SortedFunc(maps.Keys(keys), func(a, b string) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) })
}
