package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
)

// HeatMap shows where the wrong elements of an output lie. It takes nil.
func HeatMap(errors *result.ErrorMap) View {
	if errors == nil || len(errors.Cells) == 0 {
		return View{}
	}
	p := picture{
		Title:  fmt.Sprintf("Where %s is wrong", errors.Tensor),
		Legend: "Green is right. The deeper the red, the more elements are wrong.",
		Top:    errors.FirstRow, Bottom: errors.FirstRow + errors.Rows - 1, Right: errors.Cols - 1,
	}
	if errors.Shape != "" {
		p.Subtitle = "at the larger shape " + errors.Shape
	}
	heading := strings.TrimSpace(p.Title + " " + p.Subtitle)
	if strings.Trim(strings.Join(errors.Cells, ""), "9") == "" {
		return Titled(heading, Note("throughout, with no pattern"))
	}
	var lines []string
	for _, band := range errors.Cells {
		var row []patch
		var line strings.Builder
		for _, digit := range band {
			ninths := min(max(int(digit-'0'), 0), 9)
			line.WriteRune([]rune("·░░░▒▒▒▓▓█")[ninths])
			if ninths == 0 {
				row = append(row, patch{Ink: "right", Opacity: 0.25})
			} else {
				row = append(row, patch{Ink: "wrong", Opacity: 0.4 + 0.06*float64(ninths)})
			}
		}
		p.add(row)
		lines = append(lines, line.String())
	}
	if alike := slices.Compact(slices.Clone(lines)); len(alike) == 1 && len(lines) > 1 {
		lines = []string{alike[0] + "  in every row"}
	}
	extent := fmt.Sprintf("rows %d to %d, columns 0 to %d", p.Top, p.Bottom, p.Right)
	if p.Bottom == 0 {
		extent = fmt.Sprintf("elements 0 to %d", p.Right)
	}
	title := fmt.Sprintf("%s: %s (· all right, █ all wrong)", heading, extent)
	return draw("picture", &p, title+"\n"+strings.Join(lines, "\n"))
}

// picture is a matrix of colours, with the indices of its edges.
type picture struct {
	Title, Subtitle    string
	Legend             string
	Top, Bottom, Right int64
	Across, Down       int
	Patches            []patch
}

// patch is a run of cells of one colour. Ink is a class of the style sheet.
type patch struct {
	X, Y, Width int
	Ink         string
	Opacity     float64
}

func (p *picture) add(row []patch) {
	for x, cell := range row {
		if x > 0 && cell == row[x-1] {
			p.Patches[len(p.Patches)-1].Width++
			continue
		}
		cell.X, cell.Y, cell.Width = x, p.Down, 1
		p.Patches = append(p.Patches, cell)
	}
	p.Across, p.Down = max(p.Across, len(row)), p.Down+1
}

// Height is in pixels.
func (p *picture) Height() int { return min(max(12*p.Down, 36), 112) }
