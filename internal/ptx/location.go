package ptx

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

type position struct{ file, line, column int64 }

// locations turns .loc directives into chains of Loc. Files are named last, since .file may follow its uses.
type locations struct {
	current *Loc
	// latest finds the frame that an inlined_at names, and so the frames outside it.
	latest map[position]*Loc
	fileOf map[*Loc]int64
	files  map[int64]string
}

func newLocations() locations {
	return locations{latest: map[position]*Loc{}, fileOf: map[*Loc]int64{}, files: map[int64]string{}}
}

func (l *locations) startFunction() {
	l.current = nil
	l.latest = map[position]*Loc{}
}

func (l *locations) add(at position, inlinedAt *Loc) *Loc {
	loc := &Loc{Line: int(at.line), Column: int(at.column), InlinedAt: inlinedAt}
	l.fileOf[loc], l.latest[at] = at.file, loc
	return loc
}

func (l *locations) nameFiles() {
	for loc, index := range l.fileOf {
		loc.File = l.files[index]
		if loc.File == "" {
			loc.File = fmt.Sprintf("<file %d>", index)
		}
	}
}

func (p *parser) fileDirective() {
	index, text := p.integer(), p.take(quoted, "a file name")
	name, err := strconv.Unquote(text)
	if err != nil {
		name = strings.Trim(text, `"`)
	}
	p.locations.files[index] = name
	for p.accept(",") {
		p.integer()
	}
}

func (p *parser) position() position { return position{p.integer(), p.integer(), p.integer()} }

// Triton gives the chain of inlined calls only in a comment; this matches its outermost frame.
var commentedCaller = regexp.MustCompile(`@\[ ([^@\[\]]+):(\d{1,9}):\d+( \])+\s*$`)

func (p *parser) locDirective() {
	at := p.position()
	var inlinedAt *Loc
	if comment := p.restOfLine(); strings.Contains(comment, "@[") {
		if caller := commentedCaller.FindStringSubmatch(comment); caller != nil {
			line, _ := strconv.Atoi(caller[2])
			inlinedAt = &Loc{File: caller[1], Line: line}
		}
	}
	if p.accept(",") {
		p.expect("function_name")
		p.next()
		p.offset()
		p.expect(",")
		p.expect("inlined_at")
		call := p.position()
		inlinedAt = p.locations.latest[call]
		if inlinedAt == nil {
			inlinedAt = p.locations.add(call, nil)
		}
	}
	// Line 0 marks code that the compiler made up; the line before is the better guess.
	if loc := p.locations.add(at, inlinedAt); loc.Line > 0 || inlinedAt != nil {
		p.locations.current = loc
	}
}
