package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/kspec-go/kspec/internal/view"
)

const (
	redrawEvery = 80 * time.Millisecond
	eraseLine   = "\r\x1b[K"
)

// progressBar is one line that is redrawn in place. Off a terminal it writes nothing.
type progressBar struct {
	out     io.Writer
	drawnAt time.Time
}

// show draws the bar at done, from 0 to 1.
func (p *progressBar) show(done float64, label string) {
	if time.Since(p.drawnAt) < redrawEvery {
		return
	}
	if width := terminalWidth(p.out); width > 0 {
		p.drawnAt = time.Now()
		fmt.Fprint(p.out, eraseLine, fitted(view.Progress(done, label).Text, width))
	}
}

// clear must be called before anything else is printed.
func (p *progressBar) clear() {
	if !p.drawnAt.IsZero() {
		p.drawnAt = time.Time{}
		fmt.Fprint(p.out, eraseLine)
	}
}

// fitted cuts a line to a width, because one that wraps cannot be erased.
func fitted(line string, width int) string {
	for at, r := range line {
		if width--; r >= firstWideRune && r != '━' {
			width--
		}
		if width <= 0 {
			return line[:at]
		}
	}
	return line
}

// firstWideRune is the lowest that may take two columns.
const firstWideRune = 0x1100
