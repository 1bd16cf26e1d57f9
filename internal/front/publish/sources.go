package publish

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
)

// maxSource is the size of the largest file that a report carries.
const maxSource = 256 << 10

// sourceExtensions keep out other files, since PTX can name any path as its source.
var sourceExtensions = []string{".cu", ".cuh", ".h", ".hpp", ".inl", ".cpp", ".cc", ".ptx", ".py"}

// AttachSources gives a report the text of the files that its findings and coverage name, so that it can show them
// on another machine. The report's relative paths start at root. Files that cannot be read are left out.
func AttachSources(report *result.Report, root string) {
	tried := map[string]bool{}
	attach := func(file string) {
		if tried[file] {
			return
		}
		tried[file] = true
		if text := readSource(resolve(root, file)); text != "" {
			if report.Sources == nil {
				report.Sources = map[string]string{}
			}
			report.Sources[file] = text
		}
	}
	for i := range report.Cases {
		c := &report.Cases[i]
		for _, f := range c.Findings {
			attach(f.File)
		}
		if c.Search != nil {
			for _, line := range c.Search.Lines {
				attach(line.File)
			}
		}
	}
}

func readSource(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSource || !slices.Contains(sourceExtensions, strings.ToLower(filepath.Ext(path))) {
		return ""
	}
	text, _ := os.ReadFile(path)
	return string(text)
}
