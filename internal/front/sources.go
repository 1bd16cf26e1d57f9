package front

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/run"
)

// maxSource is the size of the largest file that a report carries.
const maxSource = 256 << 10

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

// Digests hashes files, so that a merge can tell whether its parts had the same. Those that cannot be read are left out.
// Line ends do not count, since git may change them.
func Digests(paths []string) map[string]string {
	digests := map[string]string{}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if data, err := os.ReadFile(path); err == nil {
			sum := sha256.Sum256(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
			digests[plain.UTF8(filepath.ToSlash(filepath.Clean(path)))] = fmt.Sprintf("%.8x", sum)
		}
	}
	return digests
}

func readSource(path string) string {
	// PTX can name any path as its source.
	isCode := run.IsSource(path) || filepath.Ext(path) == ".py"
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSource || !isCode {
		return ""
	}
	text, _ := os.ReadFile(path)
	return string(text)
}
