package reporters

import (
	"io"

	"github.com/kspec-go/kspec/framework/result"
)

// StrictJUnit is JUnit without what Jenkins' junit-10.xsd forbids: the file, line and properties of a case,
// and the root's count of skips.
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
