package reporters

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/view"
)

// These colours have a middling lightness, to stand out from both white and black.
var (
	plotInk  = color.NRGBA{0x76, 0x7d, 0x87, 0xff}
	plotHues = []color.NRGBA{
		{0x1f, 0x83, 0xe0, 0xff}, {0xe0, 0x6c, 0x00, 0xff}, {0x12, 0x9e, 0x6b, 0xff}, {0xd6, 0x40, 0x8f, 0xff},
		{0x8f, 0x66, 0xe8, 0xff}, {0xb0, 0x92, 0x00, 0xff}, {0x00, 0xa6, 0xb8, 0xff}, {0xe0, 0x3c, 0x3c, 0xff},
		{0x6f, 0xa3, 0x1c, 0xff}, {0xa8, 0x76, 0x5c, 0xff}, {0x66, 0x77, 0xb8, 0xff}, {0xcf, 0x7a, 0xd6, 0xff},
	}
	plotGlyphs = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.CrossGlyph{}, draw.RingGlyph{}}
)

const (
	legendWidth, titleHeight = 140, 22
	longestLegend            = 24
	mostLegendEntries        = 18
	mostTicks                = 8
)

// panel is one operation in one dtype on one device.
type panel struct {
	title, axis string
	curves      []curve
}

type curve struct {
	name   string
	hue    color.NRGBA
	glyph  draw.GlyphDrawer
	points []point
}

type point struct {
	x float64
	view.Timing
}

func panelsOf(report *result.Report) ([]*panel, error) {
	var panels []*panel
	styles := map[string]int{}
	for _, same := range view.GroupBy(view.AllTimings(report), func(t view.Timing) string { return view.PanelTitle(t.Case) }) {
		points, axis := placeTimings(same.Items)
		p := &panel{title: same.Key, axis: axis}
		for _, d := range report.Devices {
			if d.ID == same.Items[0].Case.Device {
				p.title += " (" + d.Model + ")"
			}
		}
		for _, line := range view.GroupBy(points, func(p point) string { return p.Provider }) {
			c := curve{name: line.Key, hue: plotInk, points: line.Items}
			if line.Key != view.CopyName {
				style, known := styles[line.Key]
				if !known {
					style, styles[line.Key] = len(styles), len(styles)
				}
				c.hue, c.glyph = plotHues[style%len(plotHues)], plotGlyphs[style%len(plotGlyphs)]
			}
			slices.SortStableFunc(c.points, func(a, b point) int { return cmp.Compare(a.x, b.x) })
			p.curves = append(p.curves, c)
		}
		if len(points) > 0 {
			panels = append(panels, p)
		}
	}
	switch {
	case len(panels) == 0:
		return nil, errors.New("there are no times to plot")
	case len(panels) > mostPanels:
		return nil, fmt.Errorf("a plot has at most %d operations, dtypes and devices, but these results have %d", mostPanels, len(panels))
	}
	return panels, nil
}

// placeTimings plots against the last size if most shapes agree in the others. A line through the rest would mean nothing,
// so they are then left out. Otherwise it plots against the number of elements.
func placeTimings(timings []view.Timing) (points []point, axis string) {
	shapeOf := func(t view.Timing) fixtures.Shape {
		shape, _ := fixtures.ParseShape(t.Case.Benchmark.Shape)
		return shape
	}
	timings = slices.DeleteFunc(timings, func(t view.Timing) bool { return len(shapeOf(t)) == 0 || shapeOf(t).Len() < 1 })
	for _, ladder := range view.GroupBy(timings, func(t view.Timing) string { return shapeOf(t)[:len(shapeOf(t))-1].String() }) {
		if 2*len(ladder.Items) > len(timings) && len(shapeOf(ladder.Items[0])) > 1 {
			for _, t := range ladder.Items {
				points = append(points, point{float64(shapeOf(t).Cols()), t})
			}
			return points, "columns, at " + ladder.Key + " rows"
		}
	}
	for _, t := range timings {
		points = append(points, point{float64(shapeOf(t).Len()), t})
	}
	return points, "elements"
}

func (p *panel) draw(canvas draw.Canvas) error {
	times, rates, legend := p.axes("microseconds"), p.axes("GB/s"), plot.NewLegend()
	legend.Top, legend.Left, legend.TextStyle, legend.Padding = true, true, plotText(10), 3
	for i, c := range p.curves {
		_, timesErr := c.addTo(times, func(_ point, nanoseconds float64) float64 { return nanoseconds / 1e3 })
		thumbnails, ratesErr := c.addTo(rates, point.Rate)
		if err := cmp.Or(timesErr, ratesErr); err != nil {
			return err
		}
		if i < mostLegendEntries {
			legend.Add(legendName(c.name), thumbnails...)
		}
	}
	times.Y.Scale, times.Y.Tick.Marker = plot.LogScale{}, plot.TickerFunc(decimalTicks)
	times.Y.Min, times.Y.Max, rates.Y.Min, rates.Y.Max = times.Y.Min/1.2, times.Y.Max*1.2, 0, rates.Y.Max*1.05

	title := plotText(12)
	title.YAlign = text.YTop
	canvas.FillText(title, vg.Point{X: canvas.Min.X, Y: canvas.Max.Y}, plain.Line(p.title))
	canvas = draw.Crop(canvas, 0, 0, 0, -titleHeight)
	halves := draw.Tiles{Rows: 1, Cols: 2, PadX: 14, PadRight: legendWidth + 10}
	for i, half := range []*plot.Plot{times, rates} {
		half.X.Min, half.X.Max = half.X.Min/1.2, half.X.Max*1.2
		half.Draw(halves.At(canvas, i, 0))
	}
	legend.Draw(draw.Crop(canvas, canvas.Size().X-legendWidth, 0, 0, 0))
	return nil
}

// legendName keeps the end of a long name, which has a file's own name and its constants.
func legendName(name string) string {
	if runes := []rune(plain.Line(name)); len(runes) > longestLegend {
		return "…" + string(runes[len(runes)-longestLegend+1:])
	}
	return plain.Line(name)
}

func plotText(size font.Length) text.Style {
	return text.Style{Color: plotInk, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

func (p *panel) axes(unit string) *plot.Plot {
	chart := plot.New()
	chart.BackgroundColor = nil
	chart.X.Label.Text, chart.Y.Label.Text = p.axis, unit
	chart.X.Scale, chart.X.Tick.Marker = plot.LogScale{}, plot.TickerFunc(binaryTicks)
	for _, axis := range []*plot.Axis{&chart.X, &chart.Y} {
		axis.Color, axis.Tick.Color, axis.Label.Padding, axis.Padding = plotInk, plotInk, 4, 0
		axis.Label.TextStyle.Color, axis.Label.TextStyle.Font = plotInk, plotText(10).Font
		axis.Tick.Label.Color, axis.Tick.Label.Font = plotInk, plotText(9).Font
	}
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = tint(plotInk), tint(plotInk)
	chart.Add(grid)
	return chart
}

func tint(hue color.NRGBA) color.NRGBA {
	hue.A = 0x40
	return hue
}

func (c curve) addTo(chart *plot.Plot, y func(p point, nanoseconds float64) float64) ([]plot.Thumbnailer, error) {
	var medians, outline plotter.XYs
	for _, p := range c.points {
		medians, outline = append(medians, plotter.XY{X: p.x, Y: y(p, p.Median)}), append(outline, plotter.XY{X: p.x, Y: y(p, p.P10)})
	}
	for _, p := range slices.Backward(c.points) {
		outline = append(outline, plotter.XY{X: p.x, Y: y(p, p.P90)})
	}
	band, bandErr := plotter.NewPolygon(outline)
	line, marks, lineErr := plotter.NewLinePoints(medians)
	if err := cmp.Or(bandErr, lineErr); err != nil {
		return nil, err
	}
	band.Color, band.LineStyle.Color, band.Width = tint(c.hue), tint(c.hue), 0.5
	line.Color, line.Width = c.hue, 1.3
	marks.Color, marks.Radius, marks.Shape = c.hue, 2.3, c.glyph
	if c.glyph == nil {
		line.Dashes, marks.Shape = []vg.Length{4, 3}, draw.PlusGlyph{}
	}
	chart.Add(band, line, marks)
	return []plot.Thumbnailer{line, marks}, nil
}

// binaryTicks marks the powers of two, or both ends if there is none between them.
func binaryTicks(low, high float64) (ticks []plot.Tick) {
	first, last := int(math.Ceil(math.Log2(low))), int(math.Log2(high))
	if first > last {
		return endTicks(low, high)
	}
	for power := first; power <= last; power++ {
		tick := plot.Tick{Value: math.Ldexp(1, power)}
		if (last-power)%((last-first)/mostTicks+1) == 0 {
			unit := min(max(power, 0)/10, 3)
			tick.Label = fmt.Sprint(math.Ldexp(1, power-10*unit), []string{"", "K", "M", "G"}[unit])
		}
		ticks = append(ticks, tick)
	}
	return ticks
}

// decimalTicks marks 1, 2 and 5 times the powers of ten, or both ends if that gives fewer than two marks.
func decimalTicks(low, high float64) (ticks []plot.Tick) {
	for power := int(math.Floor(math.Log10(low))); math.Pow10(power) <= high; power++ {
		for _, times := range []float64{1, 2, 5} {
			if value := times * math.Pow10(power); value >= low && value <= high {
				ticks = append(ticks, plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'f', max(-power, 0), 64)})
			}
		}
	}
	if len(ticks) < 2 {
		return endTicks(low, high)
	}
	return ticks
}

func endTicks(low, high float64) []plot.Tick {
	return []plot.Tick{{Value: low, Label: plain.Figure(low)}, {Value: high, Label: plain.Figure(high)}}
}
