package view

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// FirstLine is the first line of a reason, which says what happened.
func FirstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

// Shorten cuts long text, and says where the rest is.
func Shorten(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return fmt.Sprintf("%s\n[%d more bytes are in the JSON report]", strings.ToValidUTF8(text[:most], ""), len(text)-most)
}

// Figure has three digits, and no exponent at the sizes that are common.
func Figure(x float64) string {
	if size := math.Abs(x); size >= 100 && size < 1e7 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}
