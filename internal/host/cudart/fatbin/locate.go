// Package fatbin gets the PTX of a running program out of the containers that nvcc put in it.
//
// The toolkit's headers describe only the wrappers that point to the containers, so cuobjdump opens them.
package fatbin

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"
)

// Process is a running program.
type Process interface {
	Read(address uint64, into []byte) error
	// Locate returns the file that is mapped at an address, and the offset in it.
	Locate(address uint64) (file string, offset uint64)
}

// wrapper is __fatBinC_Wrapper_t of fatbinary_section.h.
type wrapper struct {
	Magic, Version uint32
	Data           uint64
	// Parts points to a list of containers, if the version is that of separate compilation.
	Parts uint64
}

const (
	wrapperSection = ".nvFatBinSegment"
	linkedVersion  = 2
)

// image is a program or a library, as it is loaded.
type image struct {
	file *elf.File
	// bias is what loading added to its addresses.
	bias     uint64
	wrappers []wrapper
}

// containers returns the bytes that a wrapper stands for: one container, or one for each separately compiled file.
func containers(p Process, address uint64) ([][]byte, error) {
	path, offset := p.Locate(address)
	file, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	section := file.Section(wrapperSection)
	if section == nil || offset-section.Offset >= section.Size {
		return nil, fmt.Errorf("%s has device code outside its section %s", path, wrapperSection)
	}
	first := address - (offset - section.Offset)
	size := uint64(binary.Size(wrapper{}))
	loaded := image{file, first - section.Addr, make([]wrapper, section.Size/size)}
	var own wrapper
	if err := load(p, first, loaded.wrappers); err != nil {
		return nil, err
	}
	if err := load(p, address, &own); err != nil {
		return nil, err
	}
	starts, err := own.starts(p)
	if err != nil {
		return nil, err
	}
	all := make([][]byte, len(starts))
	for i, start := range starts {
		if all[i], err = loaded.container(start); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return all, nil
}

func load(p Process, address uint64, value any) error {
	data := make([]byte, binary.Size(value))
	if err := p.Read(address, data); err != nil {
		return err
	}
	_, err := binary.Decode(data, binary.LittleEndian, value)
	return err
}

func (w wrapper) starts(p Process) (starts []uint64, err error) {
	if w.Version != linkedVersion {
		return []uint64{w.Data}, nil
	}
	for at := w.Parts; ; at += 8 {
		var start uint64
		if err := load(p, at, &start); err != nil || start == 0 {
			return starts, err
		}
		starts = append(starts, start)
	}
}

// container reaches up to the next one, or to the end of its section.
func (m image) container(start uint64) ([]byte, error) {
	holds := func(s *elf.Section) bool { return s.Flags&elf.SHF_ALLOC != 0 && start-m.bias-s.Addr < s.FileSize }
	at := slices.IndexFunc(m.file.Sections, holds)
	if at < 0 {
		return nil, fmt.Errorf("no section has the device code at %#x", start)
	}
	section := m.file.Sections[at]
	end := m.bias + section.Addr + section.Size
	for _, w := range m.wrappers {
		if w.Data > start {
			end = min(end, w.Data)
		}
	}
	data := make([]byte, end-start)
	_, err := section.ReadAt(data, int64(start-m.bias-section.Addr))
	return data, err
}
