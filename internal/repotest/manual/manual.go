// Package manual finds the code blocks of README.md and docs/, so that tests can hold them against the product.
//
// Every block needs a comment on the line before it, which says how it is tested:
//
//	<!-- run -->                 An sh or python block must succeed, and the commands of a console block must print what it shows.
//	                             A page's blocks run in order, in one folder that has a copy of examples/ and kernels/cuda/.
//	<!-- quotes: PATH -->        The block is lines of that tested file, but for indentation. A line of "..." leaves some out.
//	<!-- tested in: PATH -->     That test reads the block from the page.
//	<!-- all tested in: PATH --> The same, for every later block of the page that has no comment of its own.
//	<!-- not run: REASON -->     It cannot be tested, or is no example.
package manual

import (
	"cmp"
	"os"
	"regexp"
	"strings"
)

// Block is one fenced block of a page.
type Block struct {
	// Line is that of the opening fence.
	Line           int
	Language, Text string
	// Mark and Argument are the two parts of its comment. Mark is empty if it has none.
	Mark, Argument string
}

// The marks.
const (
	Run      = "run"
	Quotes   = "quotes"
	TestedIn = "tested in"
	NotRun   = "not run"
)

var (
	commentPattern = regexp.MustCompile(`^<!--\s*(all )?([^:]*?)\s*(?::\s*(.*?)\s*)?-->$`)
	fencePattern   = regexp.MustCompile("^(```+)(\\w*)")
)

// Read returns the blocks of a page, in order.
func Read(path string) ([]Block, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var blocks []Block
	var next, page Block
	var fence string
	for i, line := range strings.Split(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n") {
		bare := strings.TrimSpace(line)
		comment, opening := commentPattern.FindStringSubmatch(bare), fencePattern.FindStringSubmatch(bare)
		switch {
		case fence != "" && bare == fence:
			fence = ""
		case fence != "":
			blocks[len(blocks)-1].Text += line + "\n"
		case comment != nil && comment[1] != "":
			page = Block{Mark: comment[2], Argument: comment[3]}
		case comment != nil:
			next = Block{Mark: comment[2], Argument: comment[3]}
		case opening != nil:
			block := cmp.Or(next, page)
			block.Line, block.Language = i+1, opening[2]
			blocks, next, fence = append(blocks, block), Block{}, opening[1]
		}
	}
	return blocks, nil
}

// IsQuoteOf reports whether the block's lines stand together in text, whatever their spacing.
func (b Block) IsQuoteOf(text string) bool {
	rest := squeeze(text)
	for part := range strings.SplitSeq(squeeze(b.Text), "\n...\n") {
		_, after, found := strings.Cut(rest, "\n"+strings.Trim(part, "\n")+"\n")
		if !found {
			return false
		}
		rest = "\n" + after
	}
	return true
}

// squeeze drops blank lines and extra spaces, and leaves a line break at each end.
func squeeze(text string) string {
	squeezed := "\n"
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 {
			squeezed += strings.Join(words, " ") + "\n"
		}
	}
	return squeezed
}
