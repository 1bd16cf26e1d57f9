package reporters

import (
	"bytes"
	"image/color"
	"io"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/kspec-go/kspec/framework/result"
)

const (
	plotWidth, panelHeight = 780 * vg.Length(1), 290 * vg.Length(1)
	plotDPI                = 120
	// mostPanels keeps a picture to a size that viewers open.
	mostPanels = 48
)

// PlotSVG plots time and bandwidth against size, for each operation, dtype and device: a line for each provider, with a
// band from its 10th to its 90th percentile. It has no background, and suits light and dark pages.
func PlotSVG(w io.Writer, report *result.Report) error {
	panels, err := panelsOf(report)
	if err != nil {
		return err
	}
	canvas := vgsvg.New(plotWidth, panelHeight*vg.Length(len(panels)))
	var text bytes.Buffer
	if err := drawPanels(draw.New(canvas), panels); err != nil {
		return err
	}
	if _, err := canvas.WriteTo(&text); err != nil {
		return err
	}
	_, svg, _ := strings.Cut(text.String(), "<svg")
	// Few machines have the font by which the text was measured, but these have its widths.
	_, err = io.WriteString(w, "<svg"+strings.ReplaceAll(svg, "font-family:Liberation Sans", "font-family:Liberation Sans,Arial,Helvetica,sans-serif"))
	return err
}

// PlotPNG is PlotSVG as a picture on white.
func PlotPNG(w io.Writer, report *result.Report) error {
	panels, err := panelsOf(report)
	if err != nil {
		return err
	}
	canvas := vgimg.NewWith(vgimg.UseWH(plotWidth, panelHeight*vg.Length(len(panels))), vgimg.UseDPI(plotDPI), vgimg.UseBackgroundColor(color.White))
	if err := drawPanels(draw.New(canvas), panels); err != nil {
		return err
	}
	_, err = vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
	return err
}

func drawPanels(canvas draw.Canvas, panels []*panel) error {
	rows := draw.Tiles{Rows: len(panels), Cols: 1, PadTop: 6, PadBottom: 6, PadLeft: 6, PadRight: 6, PadY: 18}
	for i, p := range panels {
		if err := p.draw(rows.At(canvas, 0, i)); err != nil {
			return err
		}
	}
	return nil
}
