package compile

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
	"github.com/kspec-go/kspec/internal/compile/toolkit"
)

// kspec resolves includes itself, and NVRTC gets the user's files from memory and never sees their folders.
// So all that decides the PTX is in the cache's key.

// userAlias starts the names under which NVRTC is given the user's files.
const userAlias = "kspec-file-"

const headerName = `("[^"\n]+"|<[^>\n]+>)`

var (
	includePattern = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*include[ \t]*` + headerName)
	// These are matched against one directive.
	inclusionPattern = regexp.MustCompile(`^#[\s\\]*(?:include|import)(_next)?[\s\\]*` + headerName)
	inquiryPattern   = regexp.MustCompile(`__has_include(_next)?[\s\\]*\([\s\\]*(?:` + headerName + `[\s\\]*\))?`)
)

// CheckIncludePaths refuses a path that is not a folder, since headers that it was meant to give would be stubbed.
func CheckIncludePaths(folders []string) error {
	for _, folder := range folders {
		if stat, err := os.Stat(folder); err != nil {
			return fmt.Errorf("the include folder: %w", err)
		} else if !stat.IsDir() {
			return fmt.Errorf("the include folder %s is a file; give the folder that holds it", folder)
		}
	}
	return nil
}

// read adds a file once, by however many paths it is reached, which keeps #pragma once true.
func (p *program) read(path string, nextFolder int) (*file, error) {
	stat, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !stat.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	for _, f := range p.files {
		if f.stat != nil && os.SameFile(f.stat, stat) {
			return f, nil
		}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return p.add(&file{name: path, stat: stat, nextFolder: nextFolder}, string(text))
}

// add is where every one of the user's files passes on its way to the compiler.
func (p *program) add(f *file, text string) (*file, error) {
	if strings.Contains(text, "\x00") {
		return nil, fmt.Errorf("%s has NUL bytes: it is not text, or is saved as UTF-16 and must be saved as UTF-8", f.name)
	}
	text = cxx.Normalise(text)
	f.alias = fmt.Sprintf("%s%d", userAlias, len(p.files))
	p.files, p.originals[f.name] = append(p.files, f), text
	code := cxx.WithoutComments(text)
	var edits []edit
	for _, d := range cxx.Directives(code) {
		edits = append(edits, p.inquiries(f, code, d)...)
		if !slices.Contains([]string{"include", "include_next", "import", "embed"}, d.Name) {
			continue
		}
		match := inclusionPattern.FindStringSubmatch(code[d.Start:d.End])
		if match == nil {
			p.untracked = true
			continue
		}
		name, err := p.included(f, match[2], match[1] != "")
		if err != nil {
			return nil, err
		}
		edits = append(edits, replacement(code, cxx.Span{Start: d.Start, End: d.Start + len(match[0])}, "#include "+name))
	}
	f.text = applied(text, edits)
	return f, nil
}

// included returns what NVRTC is to include for a name in quotes or angle brackets.
func (p *program) included(includer *file, written string, isNext bool) (string, error) {
	path, nextFolder := p.resolve(includer, written, isNext)
	if path == "" {
		return p.standIn(written[1 : len(written)-1]), nil
	}
	header, err := p.read(path, nextFolder)
	if err != nil {
		return "", err
	}
	return quote(header.alias), nil
}

// inquiries answers each __has_include of a directive.
func (p *program) inquiries(includer *file, code string, d cxx.Directive) (edits []edit) {
	line := code[d.Start:d.End]
	for _, at := range inquiryPattern.FindAllStringSubmatchIndex(line, -1) {
		if at[4] < 0 {
			p.untracked = true
			continue
		}
		written, answer := line[at[4]:at[5]], "0"
		name := written[1 : len(written)-1]
		if path, _ := p.resolve(includer, written, at[2] >= 0); path != "" || isSupplied(name) || inToolkit(p.kit, name) {
			answer = "1"
		}
		edits = append(edits, replacement(code, cxx.Span{Start: d.Start + at[0], End: d.Start + at[1]}, answer))
	}
	return edits
}

// resolve returns the user's file that an include names, or "" if there is none, and the folder after the one that has it.
func (p *program) resolve(includer *file, written string, isNext bool) (path string, nextFolder int) {
	name, first := written[1:len(written)-1], 0
	switch beside := filepath.Join(filepath.Dir(includer.name), name); {
	case torchInclude.MatchString(name): // Even where they are installed, NVRTC cannot compile them.
		return "", 0
	case filepath.IsAbs(name):
		return ifFile(name), 0
	case isNext:
		first = includer.nextFolder
	case written[0] == '"' && ifFile(beside) != "":
		return beside, includer.nextFolder
	}
	for i := first; i < len(p.folders); i++ {
		// A build's flags often name a toolkit or the system, whose headers are not the user's.
		isForeign := toolkit.IsIncludePath(p.folders[i]) && (isLibraryHeader(name) || inToolkit(p.kit, name))
		if path := ifFile(filepath.Join(p.folders[i], name)); path != "" && !isForeign {
			return path, i + 1
		}
	}
	return "", 0
}

func ifFile(path string) string {
	if stat, err := os.Stat(path); err != nil || stat.IsDir() {
		return ""
	}
	return path
}

// searched lists the folders in which NVRTC itself must look for the user's headers.
func (p *program) searched() (folders []string) {
	if !p.untracked {
		return nil
	}
	for _, f := range p.files {
		folders = append(folders, filepath.Dir(f.name))
	}
	return append(folders, slices.DeleteFunc(slices.Clone(p.folders), toolkit.IsIncludePath)...)
}
