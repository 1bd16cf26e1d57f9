package render

import (
	"io"

	"github.com/kspec-go/kspec/framework/result"
)

// StrictJUnit writes the form of JUnit XML that passes Jenkins' schema.
func StrictJUnit(w io.Writer, report *result.Report) error {
	root := newJUnitSuites(report)
	for _, suite := range root.Suites {
		for i := range suite.Cases {
			c := &suite.Cases[i]
			c.File, c.Line, c.Properties = "", 0, nil
		}
	}
	return writeXML(w, struct {
		XMLName  struct{}      `xml:"testsuites"`
		Name     string        `xml:"name,attr"`
		Tests    int           `xml:"tests,attr"`
		Failures int           `xml:"failures,attr"`
		Errors   int           `xml:"errors,attr"`
		Time     junitSeconds  `xml:"time,attr"`
		Suites   []*junitSuite `xml:"testsuite"`
	}{Name: root.Name, Tests: root.Tests, Failures: root.Failures, Errors: root.Errors, Time: root.Time, Suites: root.Suites})
}
