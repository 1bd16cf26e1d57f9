package compile

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
)

// A missing header is stubbed, since most are for the host. That the kernel then compiles does not show that it is the
// same kernel: the header may set a macro that chooses code, hold statements, or specialise a template.

var (
	// libraryHeader matches the headers of the system and of well-known libraries, which do none of that.
	libraryHeader = regexp.MustCompile(`^(?:cuda/(?:std/)?)?[a-z_]+$|` +
		`^(?:sys|bits|linux|netinet|arpa|pybind11|nanobind|hip|gtest|glog|gflags|boost|fmt|spdlog|opencv2|GL|thrust|cub|nvtx3|cooperative_groups)/|` +
		`^(?:unistd|time|errno|ctype|fcntl|signal|memory|malloc|getopt|pthread|dirent|dlfcn|strings|locale|wchar|fenv|complex|omp|mpi|` +
		`[wW]indows|Python|[a-z0-9]*intrin|cblas|helper_(?:cuda|functions|timer|string|image)|` +
		`cu(?:blas|dnn|fft|solver|sparse|pti|file|rand)(?:[A-Z][a-z]|_v2|_api|_kernel)?|cuda(?:[A-Z]\w+|_profiler_api|_e?gl_interop|_occupancy)|` +
		`mma|nccl|npp[a-z]*|nvml|nvrtc|nvToolsExt\w*)\.h$`)
	deviceHeader = regexp.MustCompile(`\.(?:cuh?|inl|inc|[it]pp)$`)
	riskPattern  = regexp.MustCompile(`warning.*(?:` + stubMark + `([^"]+)|` + riskMark + `(\d+))`)
)

const riskMark = "kspec-risk "

func isLibraryHeader(name string) bool {
	return isSupplied(name) || libraryHeader.MatchString(name) || torchInclude.MatchString(name)
}

// MissingHeaderError says that a header of the user's own was not found, and that the kernel may depend on it.
type MissingHeaderError struct {
	Name    string
	Headers []string
	// Doubt says how one of them could change the kernel.
	Doubt string
}

func (e *MissingHeaderError) Error() string {
	return fmt.Sprintf("%s: the header %s was not found, and %s; give its folder with -I, or if the kernel does not need it, an empty file of that name",
		e.Name, strings.Join(e.Headers, " or "), e.Doubt)
}

// risk is a way in which a missing header could change the kernel, if the preprocessor reaches both.
type risk struct {
	text string
	file *file
	at   int
	// unless is a macro that removes the risk by being defined. Without one, it is about a header that follows.
	unless string
}

// vetStubs returns a *MissingHeaderError if any of the headers that were stubbed could change the kernels.
func (c *Compiler) vetStubs(ctx context.Context, p *program, t *trimmer, options, stubbed []string) error {
	missing := slices.DeleteFunc(slices.Clone(stubbed), isLibraryHeader)
	if len(missing) == 0 || !t.hasKernel() {
		return nil
	}
	r := newReach(t)
	for _, header := range missing {
		for _, used := range r.used {
			if strings.Contains(used.text(used.Span), stubAlias(header)+`"`) {
				return &MissingHeaderError{p.Name, []string{header}, "it is part of the code at " + used.file.place(used.Start)}
			}
		}
	}
	if risks := r.risks(); risks != nil {
		made, err := c.run(ctx, r.probe(c.job(p, t, options), risks))
		if err != nil {
			return err
		}
		if headers, text := confirmed(risks, made.Log); headers != nil {
			return &MissingHeaderError{p.Name, headers, text}
		}
	}
	if !slices.ContainsFunc(t.parts, (*part).isHostCode) {
		return &MissingHeaderError{p.Name, missing, "there is no host code that it could be for"}
	}
	return nil
}

func (r *reach) risks() (risks []risk) {
	for _, c := range r.conditions {
		read, asked := r.tested(c)
		if define, ok := c.Default(); ok && r.isGuard(define) {
			continue
		}
		for _, name := range slices.DeleteFunc(append(asked, read...), platformMacro.MatchString) {
			text := fmt.Sprintf("it could define %s, which chooses the kernel's code at %s", name, c.file.place(c.Start))
			risks = append(risks, risk{text, c.file, c.Start, name})
		}
	}
	for _, p := range r.used {
		if !p.isKernel && p.Names != nil && strings.HasPrefix(p.text(p.Span), "template") {
			text := fmt.Sprintf("it could specialise %s, which the kernel uses (%s)", p.Names[0], p.file.place(p.Start))
			risks = append(risks, risk{text: text, file: p.file, at: p.End})
		}
	}
	return risks
}

// isGuard reports whether a macro that a file defines unless it is defined only keeps the file from being read twice.
func (r *reach) isGuard(define cxx.Directive) bool {
	isUsed := func(p *part) bool { return r.macros.Mentions(p.text(p.Span))[define.Macro()] }
	isTested := func(c condition) bool {
		read, asked := r.tested(c)
		own, _ := c.Default()
		return own.Span != define.Span && slices.Contains(append(read, asked...), define.Macro())
	}
	return !slices.ContainsFunc(r.used, isUsed) && !slices.ContainsFunc(r.conditions, isTested)
}

// probe makes a job whose warnings tell in which order the preprocessor reaches the stubs and the risks.
func (r *reach) probe(work job, risks []risk) job {
	for _, f := range r.files {
		var edits []edit
		// The job's text has a line before the file's.
		offset := strings.Index(work.Headers[f.alias], "\n") + 1
		for i, d := range risks {
			text := "\n#warning " + quote(riskMark+strconv.Itoa(i)) + "\n"
			if d.unless != "" {
				text = "#ifndef " + d.unless + text + "#endif\n"
			}
			if d.file == f {
				edits = append(edits, insertion(offset+d.at, text))
			}
		}
		work.Headers[f.alias] = applied(work.Headers[f.alias], edits)
	}
	work.Source += "#error the probe ends here\n"
	return work
}

// confirmed returns the first risk that the log of a probe bears out, with the headers that it is about.
func confirmed(risks []risk, log string) (headers []string, text string) {
	var missing []string
	template := ""
	for _, match := range riskPattern.FindAllStringSubmatch(log, -1) {
		if header := match[1]; header != "" {
			if isLibraryHeader(header) {
				continue
			}
			if template != "" {
				return []string{header}, template
			}
			if !slices.Contains(missing, header) {
				missing = append(missing, header)
			}
			continue
		}
		i, _ := strconv.Atoi(match[2])
		if i >= len(risks) {
			continue
		}
		if risks[i].unless != "" && missing != nil {
			return missing, risks[i].text
		}
		if risks[i].unless == "" {
			// A header of device code may hold an overload, which can also come before the template.
			if at := slices.IndexFunc(missing, deviceHeader.MatchString); at >= 0 {
				return missing[at : at+1], risks[i].text
			}
			template = risks[i].text
		}
	}
	return nil, ""
}
