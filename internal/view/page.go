package view

import (
	"io"
	"strings"
	"unicode/utf8"

	"github.com/kspec-go/kspec/internal/plain"
)

// ink is the parameter of an SGR escape sequence. The 8 basic colours suit both light and dark themes.
type ink string

const (
	normal ink = ""
	bold   ink = "1"
	faint  ink = "2"
	red    ink = "1;31"
	green  ink = "1;32"
	yellow ink = "1;33"
	cyan   ink = "36"
)

// span is some text in one ink.
type span struct {
	ink  ink
	text string
}

// page gathers console text. Every span passes through it, so only its own escape sequences reach the terminal.
type page struct {
	colour bool
	// width is where prose wraps, or 0 for nowhere.
	width int
	out   strings.Builder
}

func (p *page) put(s span) {
	if text := plain.Line(s.text); p.colour && s.ink != normal && text != "" {
		p.out.WriteString("\x1b[" + string(s.ink) + "m" + text + "\x1b[0m")
	} else {
		p.out.WriteString(text)
	}
}

// line is never wrapped, so that code and commands can be copied.
func (p *page) line(spans ...span) {
	for _, s := range spans {
		p.put(s)
	}
	p.out.WriteByte('\n')
}

// prose writes a label, then text that wraps between words to a hanging indent.
func (p *page) prose(label span, hang int, text span) {
	for p.width > hang+minProse {
		head, rest := cutToFit(text.text, p.width-utf8.RuneCountInString(label.text))
		if rest == "" {
			break
		}
		p.line(label, span{text.ink, head})
		label, text.text = span{text: strings.Repeat(" ", hang)}, rest
	}
	p.line(label, text)
}

// minProse is the narrowest column that is worth wrapping to.
const minProse = 20

// cutToFit cuts text at the last space within width, or else at the first one.
func cutToFit(text string, width int) (head, rest string) {
	columns, cut := 0, 0
	for at, r := range text {
		if r == ' ' && (columns <= width || cut == 0) {
			cut = at
		}
		if columns++; columns > width && cut > 0 {
			return text[:cut], strings.TrimLeft(text[cut:], " ")
		}
	}
	return text, ""
}

func (p *page) flush(w io.Writer) error {
	_, err := io.WriteString(w, p.out.String())
	return err
}
