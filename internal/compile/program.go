package compile

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
	"github.com/kspec-go/kspec/internal/compile/toolkit"
)

// mainName is NVRTC's name for the text that joins the prelude, the source and the libraries.
const mainName = "kspec.cu"

var halfPattern = regexp.MustCompile(`\b(?:__half|(?:(?:__)?nv_)?half|(?:__)?nv_bfloat16)(?:2|_raw|2_raw)?\b|__\w*(?:half|bfloat16)`)

var torchElements = map[string]string{"__half": "c10::Half", "__nv_bfloat16": "c10::BFloat16"}

// program is a request with all of the user's files read, so that they and its exported fields alone decide the output.
type program struct {
	Name, Main     string
	Headers        map[string]string
	Kernels, Flags []string
	// Stamps has the size and time of each of the toolkit's headers that the user's files include.
	Stamps []string

	// kit may be nil for a program that is only surveyed.
	kit     *toolkit.Toolkit
	folders []string
	files   []*file
	defines defines
	isTorch bool
	// stubs has the headers that are replaced, whether or not the preprocessor reaches them.
	stubs []string
	// originals has the text of each file by its name.
	originals map[string]string
	// untracked is true if a macro names an include. NVRTC then reads the user's folders, which the cache cannot follow.
	untracked bool
}

// file is one of the user's files. Its includes of other such files name them by alias.
type file struct {
	name, alias, text string
	stat              os.FileInfo
	// nextFolder is the index of the include folder at which its #include_next starts to look.
	nextFolder int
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

func newProgram(request Request, kit *toolkit.Toolkit) (p *program, err error) {
	p = &program{
		Name: cmp.Or(request.Name, "source.cu"), kit: kit, folders: request.IncludePaths,
		Headers: map[string]string{}, originals: map[string]string{},
	}
	if err := CheckIncludePaths(p.folders); err != nil {
		return nil, err
	}
	if p.defines, err = readDefines(request.Defines); err != nil {
		return nil, err
	}
	source := &file{name: p.Name}
	// A header may be included again by those that it includes.
	if saved, err := os.ReadFile(ifFile(p.Name)); err == nil && cxx.Normalise(string(saved)) == cxx.Normalise(request.Source) {
		source.stat, _ = os.Stat(p.Name) // It has just been read.
	}
	if _, err = p.add(source, request.Source); err != nil {
		return nil, err
	}
	units := []*file{source}
	for _, path := range request.Libraries {
		library, err := p.read(path, 0)
		if err != nil {
			return nil, fmt.Errorf("device library: %w", err)
		}
		units = append(units, library)
	}
	return p, p.assemble(request, units)
}

// These need options that cost time, or that could break other files.
var (
	cpp20Pattern  = regexp.MustCompile(`\bconcept\s+\w+\s*=|[>)]\s*requires\b|\bconst(?:eval|init)\s|<=>|[{,]\s*\.[A-Za-z_]\w*\s*=[^=]|\[[=&]?\]\s*<|\bstd::(?:same_as|integral|floating_point)\b`)
	int128Pattern = regexp.MustCompile(`\b__u?int128`)
)

func flags(request Request, code string) []string {
	standard := "--std=c++17"
	if cpp20Pattern.MatchString(code) {
		standard = "--std=c++20"
	}
	flags := []string{
		"--gpu-architecture=" + architecture(request, code),
		standard, "--generate-line-info", "--device-as-default-execution-space",
	}
	if int128Pattern.MatchString(code) {
		flags = append(flags, "--device-int128")
	}
	if request.FastMath {
		flags = append(flags, "--use_fast_math")
	}
	for _, define := range request.Defines {
		flags = append(flags, "--define-macro="+define)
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
	given, err := bind(request, p.defines, code.String())
	if err != nil {
		return err
	}
	if halfPattern.MatchString(request.Element + " " + strings.Join(request.Kernels, " ") + " " + code.String()) {
		p.Main += "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n"
	}
	if strings.Contains(request.Element, "fp8") || strings.Contains(code.String(), "__nv_fp8") {
		p.Main += "#include <cuda_fp8.h>\n"
	}
	for _, f := range p.files {
		f.text = given.shield(given.override(p.defines.protect(asForNVCC(f.text))), p.Headers)
	}
	p.Main += named("<kspec>", given.declarations())
	for _, unit := range units {
		if line := "#include " + quote(unit.alias) + "\n"; !strings.Contains(p.Main, line) {
			p.Main += line
		}
	}
	if p.untracked {
		p.Main += named("<kspec>", given.assertions())
	}
	p.Flags = flags(request, code.String())
	for _, kernel := range request.Kernels {
		p.Kernels = append(p.Kernels, given.substitute(kernel))
	}
	return nil
}
