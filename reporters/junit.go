package reporters

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/view"
)

// maxJUnitText keeps each text far below the size at which GitLab's parser gives up. The JSON has the rest.
const maxJUnitText = 64 << 10

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suites []*junitSuite `xml:"testsuite"`
}

type junitTotals struct {
	Name     string       `xml:"name,attr"`
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Errors   int          `xml:"errors,attr"`
	Skipped  int          `xml:"skipped,attr"`
	Time     junitSeconds `xml:"time,attr"`
}

type junitSuite struct {
	junitTotals
	Properties junitProperties `xml:"properties"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitCase struct {
	Name       string           `xml:"name,attr"`
	Class      string           `xml:"classname,attr"`
	File       string           `xml:"file,attr,omitempty"`
	Line       int              `xml:"line,attr,omitempty"`
	Time       junitSeconds     `xml:"time,attr"`
	Properties *junitProperties `xml:"properties"`
	Skipped    *junitProblem    `xml:"skipped"`
	Failure    *junitProblem    `xml:"failure"`
	Error      *junitProblem    `xml:"error"`
	Out        string           `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Body    string `xml:",chardata"`
}

type junitProperties struct {
	List []junitProperty `xml:"property"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

func (p *junitProperties) add(name string, value any) {
	if text := fmt.Sprint(value); text != "" {
		p.List = append(p.List, junitProperty{plain.Text(name), plain.Text(text)})
	}
}

// junitSeconds has three decimals and no exponent, as the schemas demand.
type junitSeconds float64

func (s junitSeconds) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(s), 'f', 3, 64), nil
}

// JUnit writes a suite for each device, with a class for each kernel. A case that was not judged is an error.
func JUnit(w io.Writer, report *result.Report) error { return writeXML(w, newJUnitSuites(report)) }

func newJUnitSuites(report *result.Report) *junitSuites {
	root := &junitSuites{junitTotals: junitTotals{Name: plain.Text(cmp.Or(report.Name, "kspec"))}}
	suites := map[string]*junitSuite{}
	for i := range report.Cases {
		c := &report.Cases[i]
		suite := suites[c.Column()]
		if suite == nil {
			suite = newJUnitSuite(report, c.Column())
			suites[c.Column()] = suite
			root.Suites = append(root.Suites, suite)
		}
		suite.Cases = append(suite.Cases, newJUnitCase(c))
		suite.count(c)
		root.count(c)
	}
	return root
}

func writeXML(w io.Writer, root any) error {
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", " ")
	if err := encoder.Encode(root); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func (t *junitTotals) count(c *result.Case) {
	t.Tests++
	t.Time += junitSeconds(c.Seconds)
	switch c.Status {
	case result.Pass:
	case result.Fail:
		t.Failures++
	case result.Skip:
		t.Skipped++
	default:
		t.Errors++
	}
}

func newJUnitSuite(report *result.Report, device string) *junitSuite {
	suite := &junitSuite{junitTotals: junitTotals{Name: plain.Text(cmp.Or(report.Name, "kspec") + " on " + device)}}
	suite.Properties.add("seed", report.Seed)
	suite.Properties.add("shard", report.Shard)
	suite.Properties.add("device", device)
	suite.Properties.add("left_out", junitText(strings.Join(report.LeftOut, "; ")))
	for _, d := range report.Devices {
		if d.ID == device {
			suite.Properties.add("model", d.Model)
			suite.Properties.add("arch", fmt.Sprintf("sm_%d", d.Arch))
			suite.Properties.add("driver", d.Driver)
		}
	}
	return suite
}

func newJUnitCase(c *result.Case) junitCase {
	// Jenkins splits a class at its last dot, and GitLab keeps only the first case of a name, whatever its suite.
	out := junitCase{
		Name:       plain.Text(c.Name + " on " + c.Column()),
		Class:      "kspec." + plain.Text(strings.ReplaceAll(cmp.Or(c.Kernel, "other"), ".", "_")),
		File:       plain.Text(c.File),
		Line:       c.Line,
		Time:       junitSeconds(c.Seconds),
		Properties: caseProperties(c),
	}
	var faults, warnings []result.Finding
	for _, f := range c.Findings {
		if f.Warning {
			warnings = append(warnings, f)
		} else {
			faults = append(faults, f)
		}
	}
	problem := &junitProblem{Message: junitText(view.FirstLine(c.Reason)), Body: junitText(view.Explain(c, faults))}
	switch c.Status {
	case result.Pass:
	case result.Skip:
		out.Skipped = &junitProblem{Message: junitText(c.Reason)}
	case result.Fail:
		out.Failure = problem
		if len(faults) > 0 {
			problem.Message, problem.Type = junitText(faults[0].Headline()), string(faults[0].Kind)
			if faults[0].Line > 0 {
				out.File, out.Line = plain.Text(faults[0].File), faults[0].Line
			}
		}
	default:
		out.Error, problem.Type = problem, "not-judged"
	}
	out.Out = junitText(strings.Join(append(view.FindingTexts(warnings), c.Printed), "\n"))
	return out
}

func caseProperties(c *result.Case) *junitProperties {
	p := &junitProperties{}
	p.add("device", c.Device)
	for _, axis := range slices.Sorted(maps.Keys(c.Axes)) {
		p.add(axis, c.Axes[axis])
	}
	if len(c.Accuracy) > 0 {
		s := view.Summarise(c.Accuracy)
		p.add("max_ulp", plain.Figure(s.MaxULP))
		p.add("mean_ulp", plain.Figure(s.MeanULP))
		p.add("p99_ulp", plain.Figure(s.P99ULP))
		p.add("bound_used", plain.Figure(s.BoundUsed))
		p.add("not_compared", s.NotCompared())
	}
	if c.Search != nil && c.Status == result.Pass {
		p.add("sampled", strings.Join(c.Search.Sampled, ","))
		p.add("not_tried", strings.Join(c.Search.NotTried, "; "))
	}
	return p
}

func junitText(text string) string {
	return strings.TrimSpace(plain.Text(view.Shorten(text, maxJUnitText)))
}
