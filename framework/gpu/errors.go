package gpu

import (
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/device"
)

// ErrTimeout is wrapped by the error of a launch that ran out of time. That alone does not prove a fault.
var ErrTimeout = device.ErrTimeout

// ErrNoToolkit is wrapped by the error of a launch whose source needs NVRTC, where there is none. The error says how to get it.
var ErrNoToolkit = compile.ErrNoToolkit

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
