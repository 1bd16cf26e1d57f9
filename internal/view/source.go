package view

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
)

// Source shows the lines of a file that the cases' findings blame, with those around them.
// Where the file's text is not at hand, it shows the lines that the findings quote.
func Source(file, text string, cases []result.Case) View {
	l := newListing(file, text)
	name := plain.Pattern(file) + "|" + plain.Pattern(path.Base(file))
	mention := regexp.MustCompile(`(?:^|[\s(])(?:` + name + `):(\d+)`)
	for i := range cases {
		for _, f := range cases[i].Findings {
			class := map[bool]string{false: "fail", true: "error"}[f.Warning]
			if f.File == file {
				l.mark(f.Line, f.Source, class, string(f.Kind))
			}
			// The other access of a race, and the call that made an allocation, are named only in words.
			for _, match := range mention.FindAllStringSubmatch(f.Message+"\n"+strings.Join(f.Details, "\n"), -1) {
				number, _ := strconv.Atoi(match[1])
				if f.File != file || number != f.Line {
					l.mark(number, "", class, "involved")
				}
			}
		}
	}
	return l.view(l.isNearMark)
}

// Coverage shows how many launches reached each line of a file. Where its text is not at hand, it shows the lines that never ran.
func Coverage(file, text string, cases []result.Case) View {
	lines := slices.DeleteFunc(MergeLines(cases), func(line result.Line) bool { return line.File != file })
	l := newListing(file, text)
	for _, line := range lines {
		if line.Hits == 0 {
			l.mark(line.Line, line.Source, "fail", "never ran")
		} else {
			l.mark(line.Line, "", "pass", plain.Count(line.Hits, "launch"))
		}
	}
	return l.view(func(int) bool { return len(lines) > 0 })
}

type listing struct {
	file  string
	lines map[int]*listedLine
}

type listedLine struct {
	Number      int
	Text, Class string
	Notes       []string
	// AfterGap is true where lines before it are left out.
	AfterGap bool
}

func newListing(file, text string) *listing {
	l := &listing{file: file, lines: map[int]*listedLine{}}
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		number := len(l.lines) + 1
		l.lines[number] = &listedLine{Number: number, Text: strings.TrimRight(line, "\r\n")}
	}
	return l
}

// mark uses the quoted text for a line that the listing lacks.
func (l *listing) mark(number int, quoted, class, note string) {
	if l.lines[number] == nil && quoted != "" {
		l.lines[number] = &listedLine{Number: number, Text: quoted}
	}
	line := l.lines[number]
	if line == nil {
		return
	}
	if line.Class != "fail" {
		line.Class = class
	}
	if !slices.Contains(line.Notes, note) {
		line.Notes = append(line.Notes, note)
	}
}

func (l *listing) isNearMark(number int) bool {
	const around = 3
	for near := number - around; near <= number+around; near++ {
		if line := l.lines[near]; line != nil && line.Class != "" {
			return true
		}
	}
	return false
}

func (l *listing) view(shown func(number int) bool) View {
	var lines []*listedLine
	text := l.file
	for _, number := range slices.Sorted(maps.Keys(l.lines)) {
		if !shown(number) {
			continue
		}
		line := l.lines[number]
		if line.AfterGap = len(lines) > 0 && lines[len(lines)-1].Number != number-1; line.AfterGap {
			text += "\n     ⋮"
		}
		lines = append(lines, line)
		text += "\n" + line.plain()
	}
	if len(lines) == 0 {
		return View{}
	}
	return draw("source", map[string]any{"File": l.file, "Lines": lines}, text)
}

func (l *listedLine) plain() string {
	mark := " "
	if l.Class != "" && l.Class != "pass" {
		mark = ">"
	}
	text := strings.TrimRight(fmt.Sprintf("%s %4d | %s", mark, l.Number, l.Text), " ")
	if len(l.Notes) > 0 {
		text += "   <- " + strings.Join(l.Notes, ", ")
	}
	return text
}

// MergeLines adds up the hits of several cases, in order of file and line.
func MergeLines(cases []result.Case) []result.Line {
	merged := map[result.Line]result.Line{}
	for i := range cases {
		if cases[i].Search == nil {
			continue
		}
		for _, line := range cases[i].Search.Lines {
			place := result.Line{File: line.File, Line: line.Line}
			line.Hits += merged[place].Hits
			merged[place] = line
		}
	}
	return slices.SortedFunc(maps.Values(merged), func(a, b result.Line) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
}
