// Package callsite turns the return addresses of a running process into lines of its source.
package callsite

import (
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/kspec-go/kspec/internal/ptx"
)

// Programs keeps the debugging information of the files that it was asked about. Its zero value is ready, and several
// goroutines may use it at once.
type Programs struct {
	mu       sync.Mutex
	programs map[string]*program
}

// Process is one process. Only one goroutine may use it at a time.
type Process struct {
	programs *Programs
	pid      int
	mappings []mapping
	stacks   map[string]func() []ptx.Position
}

// Of returns the process of an ID.
func (p *Programs) Of(pid int) *Process {
	return &Process{programs: p, pid: pid, stacks: map[string]func() []ptx.Position{}}
}

// Lines returns a function that gives the user's lines among some return addresses, innermost first.
// It must first be called while the process lives.
func (p *Process) Lines(stack []uint64) func() []ptx.Position {
	key, _ := binary.Append(nil, binary.LittleEndian, stack)
	lines := p.stacks[string(key)]
	if lines == nil {
		stack = slices.Clone(stack)
		lines = sync.OnceValue(func() []ptx.Position { return p.resolve(stack) })
		p.stacks[string(key)] = lines
	}
	return lines
}

func (p *Process) resolve(stack []uint64) (lines []ptx.Position) {
	for _, address := range stack {
		// A return address is that of the instruction after the call.
		file, offset := p.Locate(address - 1)
		frames := p.programs.framesAt(file, offset)
		for _, at := range frames {
			if strings.HasSuffix(at.File, ".stub.c") {
				// nvcc's stub of a kernel is called by a function with the kernel's line, which is no call site.
				lines = append(lines[:0], ptx.Position{})
			} else if isUsers(at.File) {
				lines = append(lines, at)
			}
		}
	}
	if len(lines) > 0 && lines[0].Line == 0 {
		return lines[min(2, max(len(lines)-1, 1)):]
	}
	return lines
}

func isUsers(file string) bool {
	ofSystem := strings.HasPrefix(file, "/usr/include/") || strings.Contains(file, "/include/c++/")
	return file != "" && !ofSystem && !ptx.IsLibrary(file)
}

// mapping is a part of a file that a process has in its memory.
type mapping struct {
	start, end, offset uint64
	file               string
}

// Locate returns the file that is mapped at an address, if any is, and the place in it.
func (p *Process) Locate(address uint64) (file string, offset uint64) {
	holds := func(m mapping) bool { return m.start <= address && address < m.end }
	if !slices.ContainsFunc(p.mappings, holds) {
		p.mappings = readMappings(p.pid)
	}
	at := slices.IndexFunc(p.mappings, holds)
	if at < 0 {
		return "", 0
	}
	m := p.mappings[at]
	return m.file, address - m.start + m.offset
}

func readMappings(pid int) (mappings []mapping) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	for line := range strings.Lines(string(text)) {
		var m mapping
		var permissions string
		_, err := fmt.Sscanf(line, "%x-%x %s %x", &m.start, &m.end, &permissions, &m.offset)
		if _, file, hasFile := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); err == nil && hasFile {
			m.file = "/" + file
			mappings = append(mappings, m)
		}
	}
	return mappings
}

// program is an executable or a library. It has no data if it was built without -g.
type program struct {
	info     os.FileInfo
	segments []*elf.Prog
	data     *dwarf.Data
}

func (p *Programs) framesAt(file string, offset uint64) []ptx.Position {
	p.mu.Lock()
	defer p.mu.Unlock()
	info, err := os.Stat(file)
	if err != nil {
		return nil
	}
	known := p.programs[file]
	if known == nil || !known.info.ModTime().Equal(info.ModTime()) {
		known = &program{info: info}
		if binary, err := elf.Open(file); err == nil {
			known.segments = binary.Progs
			known.data, _ = binary.DWARF()
			binary.Close()
		}
		if p.programs == nil {
			p.programs = map[string]*program{}
		}
		p.programs[file] = known
	}
	for _, segment := range known.segments {
		if known.data != nil && segment.Type == elf.PT_LOAD && offset-segment.Off < segment.Filesz {
			return known.frames(offset - segment.Off + segment.Vaddr)
		}
	}
	return nil
}

// frames gives the line of an address, and then those of the calls that were inlined to reach it.
func (p *program) frames(address uint64) []ptx.Position {
	entries := p.data.Reader()
	unit, err := entries.SeekPC(address)
	if err != nil {
		return nil
	}
	table, err := p.data.LineReader(unit)
	if err != nil || table == nil {
		return nil
	}
	innermost, found := lineAt(table, address)
	if !found {
		return nil
	}
	frames := append(p.inlinedCalls(entries, table.Files(), address), innermost)
	slices.Reverse(frames)
	return frames
}

// lineAt reads the whole table, since its sequences need not be in order, as SeekPC expects.
func lineAt(table *dwarf.LineReader, address uint64) (at ptx.Position, found bool) {
	previous, next := dwarf.LineEntry{EndSequence: true}, dwarf.LineEntry{}
	for table.Next(&next) == nil {
		if !previous.EndSequence && previous.File != nil && previous.Address <= address && address < next.Address {
			at, found = ptx.Position{File: path.Clean(previous.File.Name), Line: previous.Line}, true
		}
		previous = next
	}
	return at, found
}

// inlinedCalls goes through the rest of a unit, and gives the calls that hold an address, outermost first.
func (p *program) inlinedCalls(entries *dwarf.Reader, files []*dwarf.LineFile, address uint64) (calls []ptx.Position) {
	for {
		entry, err := entries.Next()
		if err != nil || entry == nil || entry.Tag == dwarf.TagCompileUnit {
			return calls
		}
		if entry.Tag != dwarf.TagInlinedSubroutine {
			continue
		}
		ranges, _ := p.data.Ranges(entry)
		if !slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= address && address < r[1] }) {
			entries.SkipChildren()
			continue
		}
		file, _ := entry.Val(dwarf.AttrCallFile).(int64)
		line, _ := entry.Val(dwarf.AttrCallLine).(int64)
		if file >= 0 && file < int64(len(files)) && files[file] != nil {
			calls = append(calls, ptx.Position{File: path.Clean(files[file].Name), Line: int(line)})
		}
	}
}
