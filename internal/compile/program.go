package compile

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
	"github.com/kspec-go/kspec/internal/compile/toolkit"
)

// mainName is NVRTC's name for the text that joins the prelude, the source and the libraries.
const mainName = "kspec.cu"

var (
	includePattern  = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*include[ \t]*("[^"\n]+"|<[^>\n]+>)`)
	computedInclude = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*include[ \t]+\w|__has_include\s*\(\s*"`)
	halfPattern     = regexp.MustCompile(`\b(?:__half|half|(?:__)?nv_bfloat16)(?:2|_raw|2_raw)?\b|__\w*(?:half|bfloat16)`)
)

var torchElements = map[string]string{"__half": "c10::Half", "__nv_bfloat16": "c10::BFloat16"}

// program is a request with all of the user's files read, so that they and its exported fields alone decide the output.
type program struct {
	Name, Main                   string
	Headers                      map[string]string
	Kernels, Flags, IncludePaths []string

	kit     *toolkit.Toolkit
	files   []*file
	defines []string
	isTorch bool
	// originals has the text of each file by its name.
	originals map[string]string
	// untracked is true if a macro names an include or a file asks whether one exists, which the cache cannot follow.
	untracked bool
}

// file is one of the user's files. Its includes of other such files name them by alias.
type file struct {
	name, alias, text string
	stat              os.FileInfo
	// code is the final text without comments, and lineEnds are the offsets of its line ends, once needed.
	code     string
	lineEnds []int
}

func (f *file) line(offset int) int {
	if f.lineEnds == nil {
		for i := range len(f.code) {
			if f.code[i] == '\n' {
				f.lineEnds = append(f.lineEnds, i)
			}
		}
	}
	before, _ := slices.BinarySearch(f.lineEnds, offset)
	return before + 1
}

func (f *file) covers(span cxx.Span, line int) bool {
	return span.End > 0 && f.line(span.Start) <= line && line <= f.line(span.End-1)
}

func newProgram(request Request, kit *toolkit.Toolkit) (*program, error) {
	p := &program{
		Name: cmp.Or(request.Name, "source.cu"), Flags: flags(request), kit: kit, defines: request.Defines,
		Headers: map[string]string{}, originals: map[string]string{},
	}
	// A build's flags often name a toolkit, whose headers are not the user's.
	p.IncludePaths = slices.DeleteFunc(slices.Clone(request.IncludePaths), toolkit.IsIncludePath)
	source, err := p.add(p.Name, request.Source, nil)
	if err != nil {
		return nil, err
	}
	units := []*file{source}
	for _, path := range request.Libraries {
		library, err := p.read(path)
		if err != nil {
			return nil, fmt.Errorf("device library: %w", err)
		}
		units = append(units, library)
	}
	if p.untracked {
		for _, f := range slices.Backward(p.files) {
			p.IncludePaths = slices.Insert(p.IncludePaths, 0, filepath.Dir(f.name))
		}
	}
	return p, p.assemble(request, units)
}

func flags(request Request) []string {
	flags := []string{
		fmt.Sprintf("--gpu-architecture=compute_%d%s", cmp.Or(request.Arch, DefaultArch), request.ArchSuffix),
		"--std=c++17", "--generate-line-info", "--device-as-default-execution-space",
	}
	if request.FastMath {
		flags = append(flags, "--use_fast_math")
	}
	return flags
}

func (p *program) assemble(request Request, units []*file) error {
	var code strings.Builder
	for _, f := range p.files {
		code.WriteString(cxx.WithoutComments(f.text) + "\n")
	}
	if element, ok := torchElements[request.Element]; ok && p.isTorch {
		request.Element, p.Main = element, include(torchHeader)
	}
	given, err := bind(request, code.String())
	if err != nil {
		return err
	}
	if halfPattern.MatchString(request.Element + " " + strings.Join(request.Kernels, " ") + " " + code.String()) {
		p.Main += "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n"
	}
	if strings.Contains(request.Element, "fp8") || strings.Contains(code.String(), "__nv_fp8") {
		p.Main += "#include <cuda_fp8.h>\n"
	}
	p.Main += named("<kspec>", given.declarations())
	for _, f := range p.files {
		f.text = given.shield(given.override(asForNVCC(f.text)), p.Headers)
	}
	for _, unit := range units {
		if line := "#include " + quote(unit.alias) + "\n"; !strings.Contains(p.Main, line) {
			p.Main += line
		}
	}
	for _, kernel := range request.Kernels {
		p.Kernels = append(p.Kernels, given.substitute(kernel))
	}
	for _, define := range request.Defines {
		p.Flags = append(p.Flags, "--define-macro="+define)
	}
	return nil
}

// read adds a file once, by however many paths it is reached, which keeps #pragma once true.
func (p *program) read(path string) (*file, error) {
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
	return p.add(path, string(text), stat)
}

// add is where every one of the user's files passes on its way to the compiler.
func (p *program) add(name, text string, stat os.FileInfo) (*file, error) {
	if strings.Contains(text, "\x00") {
		return nil, fmt.Errorf("%s has NUL bytes: it is not text, or is saved as UTF-16 and must be saved as UTF-8", name)
	}
	text = cxx.Normalise(text)
	f := &file{name: name, alias: fmt.Sprintf("%s%d", userAlias, len(p.files)), stat: stat}
	p.files, p.originals[name] = append(p.files, f), text
	p.untracked = p.untracked || computedInclude.MatchString(cxx.WithoutComments(text))
	var failure error
	f.text = rewrite(text, includePattern, func(groups []string) string {
		path := p.resolve(groups[0], name)
		if path == "" {
			return p.standIn(groups[0])
		}
		header, err := p.read(path)
		if err != nil {
			failure = cmp.Or(failure, err)
			return groups[0]
		}
		return quote(header.alias)
	})
	return f, failure
}

// userAlias starts the names under which NVRTC is given the user's files.
const userAlias = "kspec-file-"

// resolve returns the user's file that an include names, or "" if there is none.
func (p *program) resolve(include, includer string) string {
	name, folders := include[1:len(include)-1], p.IncludePaths
	switch {
	case torchInclude.MatchString(name): // Even where they are installed, NVRTC cannot compile them.
		return ""
	case filepath.IsAbs(name):
		folders = []string{""}
	case include[0] == '"':
		folders = append([]string{filepath.Dir(includer)}, folders...)
	}
	for _, folder := range folders {
		path := filepath.Join(folder, name)
		if stat, err := os.Stat(path); err == nil && !stat.IsDir() {
			return path
		}
	}
	return ""
}
