package plain

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

const hintLabel = "hint: "

// Hint is the line of a finding that says what to look for, or what to do.
func Hint(format string, args ...any) string { return hintLabel + fmt.Sprintf(format, args...) }

// IsHint reports whether Hint made a line.
func IsHint(line string) bool { return strings.HasPrefix(line, hintLabel) }

// Figure has three digits, and no exponent at the sizes that are common.
func Figure(x float64) string {
	if size := math.Abs(x); size >= 100 && size < 1e7 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}
