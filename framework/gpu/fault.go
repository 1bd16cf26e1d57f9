package gpu

import (
	"strings"

	"github.com/kspec-go/kspec/framework/result"
)

// Fault is the error of a launch in which the kernel did wrong.
type Fault struct {
	// Findings has at least one that is not a warning.
	Findings []result.Finding
}

func (f *Fault) Error() string {
	texts := make([]string, len(f.Findings))
	for i, finding := range f.Findings {
		texts[i] = finding.String()
	}
	return strings.Join(texts, "\n")
}
