package result

import (
	"fmt"
	"strings"
)

// Headline is the finding in one line.
func (f Finding) Headline() string {
	if f.Known {
		return fmt.Sprintf("known: %s: %s", f.Kind, f.Message)
	}
	if f.Warning {
		return fmt.Sprintf("warning: %s: %s", f.Kind, f.Message)
	}
	return fmt.Sprintf("%s: %s", f.Kind, f.Message)
}

// String is the headline, then the source line, the details and the command that replays the finding.
func (f Finding) String() string {
	lines := []string{f.Headline()}
	if place := f.place(); place != "" {
		lines = append(lines, place)
	}
	lines = append(lines, f.Details...)
	if f.Replay != "" {
		lines = append(lines, "replay: "+f.Replay)
	}
	return strings.Join(lines, "\n  ")
}

func (f Finding) place() string {
	switch {
	case f.Line == 0:
		return f.File
	case f.Source == "":
		return fmt.Sprintf("%s:%d", f.File, f.Line)
	}
	return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Source)
}
