package machine

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
	"github.com/kspec-go/kspec/internal/ptx"
)

// kernelCase is the case of a kernel, under its name in C++.
func (l *Ledger) kernelCase(module *ptx.Module, entry *ptx.Function) caseID {
	l.mu.Lock()
	defer l.mu.Unlock()
	id, isKnown := l.kernels[entry.Name]
	if !isKnown {
		id.name = KernelName(entry)
		id.file, id.line = module.Origin(entry)
		l.kernels[entry.Name] = id
	}
	return id
}

// staticPrefix is what separate compilation puts before a static kernel's name. It varies with the file's path.
var staticPrefix = regexp.MustCompile(`^__nv_static_\d+_\w+?_(_Z)`)

// KernelName is the name of a kernel in C++.
func KernelName(entry *ptx.Function) string {
	if kernel, isMangled := cxx.Demangle(staticPrefix.ReplaceAllString(entry.Name, "$1")); isMangled {
		return kernel.Name
	}
	return entry.Name
}

// shortName leaves out the arguments of a template where they are long, as those of libraries are.
func shortName(kernel string) string {
	const longest = 60
	if name, _, isTemplate := strings.Cut(kernel, "<"); isTemplate && len(kernel) > longest {
		return name + "<...>"
	}
	return kernel
}

// sources reads the files that findings name, each once.
type sources struct{ lines map[string][]string }

// name makes a path below the working folder relative, so that it is the same on every machine.
func (*sources) name(file string) string {
	folder, _ := os.Getwd()
	if relative, err := filepath.Rel(folder, file); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return file
}

func (s *sources) line(file string, number int) string {
	const largest = 16 << 20
	lines, isRead := s.lines[file]
	if !isRead {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Size() <= largest {
			text, _ := os.ReadFile(file)
			lines = strings.Split(string(text), "\n")
		}
		if s.lines == nil {
			s.lines = map[string][]string{}
		}
		s.lines[file] = lines
	}
	if number < 1 || number > len(lines) {
		return ""
	}
	return strings.TrimSpace(lines[number-1])
}
