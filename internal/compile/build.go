package compile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxAttempts bounds how often a program is compiled again, with less of the code that its kernels do not use.
const maxAttempts = 24

// job is what NVRTC is given, and product what it gives back.
type job struct {
	source         string
	headers        map[string]string
	names, options []string
}

type product struct {
	ok       bool
	ptx, log string
	lowered  []string
}

func (c *Compiler) build(p *program) (*Output, error) {
	library, err := c.library()
	if err != nil {
		return nil, err
	}
	options, trimmed, firstLog := c.options(p, library), newTrimmer(p), ""
	names := fileNames{toolkit: c.kit.IncludePaths(), user: slices.Collect(maps.Keys(p.originals))}
	for attempt := 1; ; attempt++ {
		made, err := library.compile(c.job(p, trimmed, options))
		if err != nil {
			return nil, err
		}
		log := readLog(made.log)
		failure := func(text string) error { return &Error{Name: p.Name, Log: names.inLog(text), Stubbed: log.stubbed} }
		firstLog = cmp.Or(firstLog, log.text)
		switch ownT := "--define-macro=" + ownTMacro; {
		case made.ok && trimmed.callsHollow(made.ptx):
			return nil, failure(cmp.Or(trimmed.causes(), firstLog))
		case made.ok:
			return &Output{
				PTX: names.inPTX(made.ptx), Entries: made.lowered, Log: names.inLog(log.text),
				Compiler: fmt.Sprintf("NVRTC %d.%d", library.major, library.minor), Flags: p.Flags,
				Stubbed: log.stubbed, Omitted: trimmed.omitted(),
			}, nil
		case redeclaresT(made.log) && !slices.Contains(options, ownT):
			options = append(options, ownT)
		case attempt >= maxAttempts || !trimmed.hasKernel() || !trimmed.repair(log.errors):
			return nil, failure(trimmed.causes() + log.text)
		}
	}
}

func (c *Compiler) options(p *program, library *nvrtc) []string {
	options := slices.Clone(p.Flags)
	for _, path := range slices.Concat(p.IncludePaths, c.kit.IncludePaths()) {
		options = append(options, "--include-path="+path)
	}
	if library.major*10+library.minor >= 129 {
		options = append(options, "--no-cache") // NVRTC's own cache starts the driver, which is slow.
	}
	return options
}

func (c *Compiler) job(p *program, trimmed *trimmer, options []string) job {
	headers := maps.Clone(ownHeaders())
	maps.Copy(headers, p.Headers)
	maps.Copy(headers, trimmed.texts())
	headers[standardHeader] = standardLibrary(trimmed.mentioned)
	headers[cubHeader] = cubPrimitives(c.kit, trimmed.mentioned) + headers[cubHeader]
	source := strings.Join([]string{include(preludeHeader), include(standardHeader), p.Main}, "")
	return job{source: source, headers: headers, names: p.Kernels, options: options}
}
