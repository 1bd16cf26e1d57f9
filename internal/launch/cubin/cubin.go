// Package cubin describes the kernels in a .cubin file as a module without instructions, which only a GPU can run.
package cubin

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/kspec-go/kspec/internal/ptx"
)

const (
	entryFlag = 0x10 // in a symbol's st_other
	// From this version of the ELF ABI on, the architecture is in the second byte of the flags, not the first.
	movedArchABI = 8
	flagsOffset  = 0x30
	// No kernel has more parameters than a launch has bytes for.
	maxParameters = 32 << 10
)

// Is reports whether the content of a file is machine code and not text.
func Is(content string) bool { return strings.HasPrefix(content, elf.ELFMAG) }

// Parse reads the kernels of a cubin, with the sizes of their parameters and their launch bounds.
func Parse(name, content string) (*ptx.Module, error) {
	module, err := parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s is not a cubin that kspec can read (make one with nvcc -cubin): %w", name, err)
	}
	module.Name = name
	return module, nil
}

func parse(content string) (*ptx.Module, error) {
	file, err := elf.NewFile(strings.NewReader(content))
	if err != nil {
		return nil, err
	}
	if file.Machine != elf.EM_CUDA || file.Class != elf.ELFCLASS64 {
		return nil, errors.New("it is code for a CPU; cuobjdump -xelf all extracts the cubins from a program")
	}
	for _, section := range file.Sections {
		// The driver is not told the length, and would read past the end.
		if size := uint64(len(content)); section.Type != elf.SHT_NOBITS && !isMemory(section) && section.Offset+section.FileSize > size {
			return nil, errors.New("it is cut short")
		}
	}
	symbols, err := file.Symbols()
	if err != nil {
		return nil, err
	}
	flags := binary.LittleEndian.Uint32([]byte(content[flagsOffset : flagsOffset+4]))
	if file.ABIVersion >= movedArchABI {
		flags >>= 8
	}
	module := &ptx.Module{Text: content, IsMachineCode: true, Target: fmt.Sprint("sm_", flags&0xff)}
	for _, symbol := range symbols {
		if elf.ST_TYPE(symbol.Info) != elf.STT_FUNC || symbol.Other&entryFlag == 0 {
			continue
		}
		entry, err := readEntry(file, symbol.Name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", symbol.Name, err)
		}
		module.Functions = append(module.Functions, entry)
	}
	return module, nil
}

// isMemory reports whether a section only reserves memory on the GPU.
func isMemory(section *elf.Section) bool {
	return strings.HasPrefix(section.Name, ".nv.shared") || strings.HasPrefix(section.Name, ".nv.local") || section.Name == ".nv.global"
}
