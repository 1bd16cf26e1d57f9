package view

import (
	"fmt"
	"math"
	"strings"
)

// Progress is a bar that is filled up to done, from 0 to 1.
func Progress(done float64, label string) View {
	const cells = 20
	if math.IsNaN(done) {
		done = 0
	}
	percent := int(100 * min(max(done, 0), 1))
	filled := percent * cells / 100
	text := fmt.Sprintf("%s%s %3d%%  %s", strings.Repeat("━", filled), strings.Repeat("·", cells-filled), percent, oneLine(label))
	return draw("progress", map[string]any{"Percent": percent, "Label": label}, text)
}
