package view_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/view"
)

func checked(dtype string, status result.Status, outcomes ...result.Outcome) result.Case {
	return result.Case{Device: "emu", Status: status, Axes: map[string]string{"dtype": dtype, "TILE": "4"}, Search: &result.Search{Outcomes: outcomes}}
}

func TestPlainForms(t *testing.T) {
	race := []result.Case{{
		Findings: []result.Finding{{Kind: result.Race, File: "k.cu", Line: 2, Source: "b", Details: []string{"written at k.cu:11", "and at my_k.cu:7"}}},
		Search:   &result.Search{Lines: []result.Line{{File: "k.cu", Line: 1, Hits: 3}, {File: "k.cu", Line: 2, Source: "b"}, {File: "h.cuh", Line: 3}}},
	}}
	for name, test := range map[string]struct {
		view view.View
		want string
	}{
		"a grid of checks": {view.Grid([]result.Case{
			checked("float16", result.Fail, result.Outcome{Shapes: "1x128", Passed: 1, Failed: 1}, result.Outcome{Shapes: "1x32", Passed: 2}),
			checked("float32", result.Error),
		}), `
dtype    TILE  device  verdict  1x32  1x128
float16  4     emu     ✗        ✓     ✗
float32  4     emu     ?        ·     ·`},
		"a grid of specs, where the worst in a cell wins": {view.Grid([]result.Case{
			{Kernel: "a", Device: "emu", Status: result.Fail, Axes: map[string]string{"shape": "8"}},
			{Kernel: "a", Device: "emu", Status: result.Pass, Axes: map[string]string{"shape": "8"}},
			{Kernel: "b", Device: "emu", Status: result.Skip, Axes: map[string]string{"shape": "8"}},
		}), `
kernel  device  8
a       emu     ✗
b       emu     –`},
		"a heat map": {view.HeatMap(&result.ErrorMap{Tensor: "y", FirstRow: 4, Rows: 2, Cols: 400, Cells: []string{"0019", "0059"}}), `
Where y is wrong: rows 4 to 5, columns 0 to 399 (· all right, █ all wrong)
··░█
··▒█`},
		"a histogram": {view.Histogram(result.Histogram{99, 0, 1}), `
Elements by error in ULPs
up to ½  ████████████████████████  99  99%
1 to 2   █                         1   1%`},
		"the errors of a pass, with one outlier and some integers": {view.AllErrors([]result.Case{{Accuracy: []result.Accuracy{
			{DType: "float32", MaxULP: 1e7, BoundUsed: 0.5, ULPs: result.Histogram{999, 11: 1}}, {DType: "int32", ULPs: result.Histogram{5}},
		}}}), `
Elements by error in ULPs
up to ½  ████████████████████████  999  >99%
over 1M  █                         1    <1%

An element can be many ULPs off and still be within its bound, as a sum is where its terms cancel.`},
		"a mismatch of one element": {view.Finding(result.Finding{Kind: result.Mismatch, Message: "y is wrong",
			Errors: &result.ErrorMap{Rows: 1, Cols: 1, Cells: []string{"9"}, ULPs: result.Histogram{0, 1}}}), `
mismatch: y is wrong`},
		"a heat map of a vector, from a larger trial": {view.HeatMap(&result.ErrorMap{Tensor: "y", Shape: "4", Rows: 1, Cols: 4, Cells: []string{"0009"}}), `
Where y is wrong at the larger shape 4: elements 0 to 3 (· all right, █ all wrong)
···█`},
		"a heat map that would be all red": {view.HeatMap(&result.ErrorMap{Tensor: "y", Rows: 2, Cols: 2, Cells: []string{"99", "99"}}), `
Where y is wrong
  throughout, with no pattern`},
		"a grid of two specs of one kernel": {view.Grid([]result.Case{
			{Name: "k adds [shape=8]", Kernel: "k", Device: "emu", Status: result.Fail, Axes: map[string]string{"shape": "8"}},
			{Name: "k keeps x[0] [shape=8]", Kernel: "k", Device: "emu", Status: result.Pass, Axes: map[string]string{"shape": "8"}},
		}), `
name        device  8
adds        emu     ✗
keeps x[0]  emu     ✓`},
		"both ends of a race": {view.Source("k.cu", "a\r\nb\r\nc\r\nd\r\ne\r\nf\r\ng\r\nh\r\ni\r\nj\r\nk\r\n", race), `
k.cu
     1 | a
>    2 | b   <- race
     3 | c
     4 | d
     5 | e
     ⋮
     8 | h
     9 | i
    10 | j
>   11 | k   <- involved`},
		"a source that is not at hand": {view.Source("k.cu", "", race), `
k.cu
>    2 | b   <- race`},
		"coverage": {view.Coverage("k.cu", "a\nb\nc", race), `
k.cu
     1 | a   <- 3 launches
>    2 | b   <- never ran
     3 | c`},
		"progress": {view.Progress(0.5, "widths"), `
━━━━━━━━━━··········  50%  widths`},
		"a tensor": {view.Tensor("x", fixtures.FromFloat64s(fixtures.Float32, []float64{math.NaN(), 1, 2, 3, 4, 5, 6, 7, 8, -9.5}, 1, 10)), `
x: float32 1x10, from -9.5 to 8; 1 NaN or infinite

x  0    1  2  3  …  6  7  8  9
0  NaN  1  2  3  …  6  7  8  -9.5`},
	} {
		if got := "\n" + test.view.Text; got != test.want {
			t.Errorf("%s: got%s\nwant%s", name, got, test.want)
		}
		elements(t, test.view)
	}
}

// elements fails unless the HTML is well formed, and lists its elements and attributes.
func elements(t *testing.T, v view.View) (names []string) {
	t.Helper()
	for decoder := xml.NewDecoder(strings.NewReader(string(v.HTML))); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return names
		}
		if err != nil {
			t.Fatalf("%v in %s", err, v.HTML)
		}
		if start, ok := token.(xml.StartElement); ok {
			names = append(names, start.Name.Local)
			for _, attribute := range start.Attr {
				names = append(names, attribute.Name.Local)
			}
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	all := func(s string) view.View {
		f := result.Finding{
			Kind: result.Kind(s), File: s, Line: 1, Message: s, Source: s, Details: []string{s}, Replay: s,
			Errors: &result.ErrorMap{Tensor: s, Shape: s, Rows: 1, Cols: 2, Cells: []string{"09"}, ULPs: result.Histogram{1}},
		}
		cases := []result.Case{{
			Name: s, Device: s, Status: result.Fail, Axes: map[string]string{s: s}, Findings: []result.Finding{f},
			Search: &result.Search{Outcomes: []result.Outcome{{Shapes: s}}, Lines: []result.Line{{File: s, Line: 1}}},
		}}
		return view.Stack(view.Grid(cases), view.Case(&result.Report{}, &cases[0]), view.Source(s, s, cases), view.Coverage(s, s, cases), view.Progress(0, s),
			view.Folded(s, view.Text(s)), view.Tabulate([][]string{{s}, {s}}), view.Verdict(result.Pass, s), view.Tensor(s, fixtures.Empty(fixtures.Int32, 2)))
	}
	marked := all("a\"><i x='1'>&</pre>\x1b[2J\x00")
	if got, want := fmt.Sprint(elements(t, marked)), fmt.Sprint(elements(t, all("a b"))); got != want {
		t.Errorf("the text changed the markup:\n%s\n%s", got, want)
	}
	if strings.ContainsAny(marked.Text, "\x1b\x00") {
		t.Errorf("control characters in %q", marked.Text)
	}
}

func TestALongGridKeepsItsFailures(t *testing.T) {
	var cases []result.Case
	for i := range 1000 {
		cases = append(cases, checked(fmt.Sprint(i), result.Pass))
	}
	cases[999].Status = result.Fail
	if text := view.Grid(cases).Text; !strings.Contains(text, "✗") || !strings.HasSuffix(text, "and 800 more rows, none of them worse") {
		t.Errorf("got %s", text)
	}
}

func TestNothingToShow(t *testing.T) {
	empty := view.Stack(view.Grid(nil), view.HeatMap(nil), view.Histogram(result.Histogram{0}), view.Source("k.cu", "a", nil),
		view.Coverage("k.cu", "a", nil), view.Tabulate(nil), view.Folded("title", view.Text("\n")))
	if empty != (view.View{}) {
		t.Errorf("got %+v", empty)
	}
}
