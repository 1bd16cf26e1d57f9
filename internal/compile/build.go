package compile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// maxAttempts bounds how often a program is compiled again, with less of the code that its kernels do not use.
const maxAttempts = 24

// job is what NVRTC is given.
type job struct {
	// Folder is the working directory, if it has a name.
	Folder, Source string
	Headers        map[string]string
	Names, Options []string
}

// product is what NVRTC gives back.
type product struct {
	OK                bool
	PTX, Log, Version string
	Lowered           []string
	// Failure is an error that is not the source's.
	Failure string
}

var errCrashed = errors.New("NVRTC crashed")

// remedies are options that are added only when the log asks for them.
var remedies = []struct {
	complaint *regexp.Regexp
	options   []string
}{
	{ownTPattern, []string{"--define-macro=" + ownTMacro}},
	{regexp.MustCompile(`error: .*requires --extended-lambda`), []string{"-Xcudafe", "--extended-lambda"}},
}

func remedy(log string, given []string) (options []string) {
	for _, r := range remedies {
		if r.complaint.MatchString(log) && !slices.Contains(given, r.options[0]) {
			options = append(options, r.options...)
		}
	}
	return options
}

func (c *Compiler) build(ctx context.Context, p *program) (*Output, error) {
	options, trimmed, firstLog := c.options(p), newTrimmer(p), ""
	names := fileNames{toolkit: c.kit.IncludePaths(), user: slices.Collect(maps.Keys(p.originals))}
	for attempt := 1; ; attempt++ {
		made, err := c.run(ctx, c.job(p, trimmed, options))
		if errors.Is(err, errCrashed) {
			err = fmt.Errorf("%s: %w; try another toolkit, or check the PTX of your own build", p.Name, err)
		}
		if err != nil {
			return nil, err
		}
		log := readLog(made.Log)
		failure := func(text string) error { return &Error{Name: p.Name, Log: names.inLog(text), Stubbed: log.stubbed} }
		firstLog = cmp.Or(firstLog, log.text)
		switch more := remedy(made.Log, options); {
		case made.OK && trimmed.callsHollow(made.PTX):
			return nil, failure(cmp.Or(trimmed.causes(), firstLog))
		case made.OK:
			if err := c.vetStubs(ctx, p, trimmed, options, log.stubbed); err != nil {
				return nil, err
			}
			return &Output{
				PTX: names.inPTX(made.PTX), Entries: made.Lowered, Log: names.inLog(log.text),
				Compiler: "NVRTC " + made.Version, Flags: p.Flags,
				Stubbed: log.stubbed, Omitted: trimmed.omitted(), Globals: trimmed.globals(),
			}, nil
		case more != nil:
			options = append(options, more...)
		case attempt >= maxAttempts || !trimmed.hasKernel() || !trimmed.repair(log.errors):
			return nil, failure(trimmed.causes() + log.text)
		}
	}
}

func (c *Compiler) options(p *program) []string {
	options := slices.Clone(p.Flags)
	for _, path := range slices.Concat(p.searched(), c.kit.IncludePaths()) {
		options = append(options, "--include-path="+path)
	}
	return options
}

func (c *Compiler) job(p *program, trimmed *trimmer, options []string) job {
	headers := maps.Clone(ownHeaders())
	maps.Copy(headers, p.Headers)
	maps.Copy(headers, trimmed.texts())
	headers[standardHeader] = standardLibrary(c.kit, trimmed.mentioned)
	headers[cubHeader] = cubPrimitives(c.kit, trimmed.mentioned) + headers[cubHeader]
	source := strings.Join([]string{include(preludeHeader), include(standardHeader), p.Main}, "")
	folder, _ := os.Getwd() // Without one, only absolute paths could have been read.
	return job{Folder: folder, Source: source, Headers: headers, Names: p.Kernels, Options: options}
}
