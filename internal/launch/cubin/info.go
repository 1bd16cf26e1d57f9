package cubin

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
	"github.com/kspec-go/kspec/internal/ptx"
)

// A kernel's .nv.info section is a list of records: a format, an attribute and 16 bits,
// which in the sized format count the bytes that follow.
const (
	headerBytes = 4
	sizedFormat = 4

	maxThreads      = 0x05
	requiredThreads = 0x10
	parameter       = 0x17
	clusterBlocks   = 0x3d
	explicitCluster = 0x3e
	largeParameter  = 0x45
)

var errDamaged = errors.New("its description is damaged")

func readEntry(file *elf.File, name string) (*ptx.Function, error) {
	section := file.Section(".nv.info." + name)
	if section == nil || section.Flags&elf.SHF_COMPRESSED != 0 {
		return nil, errDamaged
	}
	records, err := section.Data()
	if err != nil {
		return nil, err
	}
	entry := &ptx.Function{Name: name, IsEntry: true, Defined: true}
	for len(records) >= headerBytes {
		end := headerBytes
		if records[0] == sizedFormat {
			end += int(binary.LittleEndian.Uint16(records[2:]))
		}
		if end > len(records) {
			return nil, errDamaged
		}
		apply(entry, records[1], records[headerBytes:end])
		records = records[end:]
	}
	if slices.Contains(entry.Params, nil) {
		return nil, errDamaged
	}
	refineTypes(entry)
	return entry, nil
}

func apply(entry *ptx.Function, attribute byte, value []byte) {
	entry.ExplicitCluster = entry.ExplicitCluster || attribute == explicitCluster
	var words [3]int
	if len(value) != 4*len(words) {
		return
	}
	for i := range words {
		words[i] = int(binary.LittleEndian.Uint32(value[4*i:]))
	}
	switch attribute {
	case maxThreads:
		entry.MaxBlock = words
	case requiredThreads:
		entry.RequiredBlock = words
	case clusterBlocks:
		entry.RequiredCluster = words
	case parameter:
		setParameter(entry, words[1]%maxParameters, words[2]>>18)
	case largeParameter:
		setParameter(entry, words[1]%maxParameters, words[2]&0xffff)
	}
}

func setParameter(entry *ptx.Function, position, size int) {
	for len(entry.Params) <= position {
		entry.Params = append(entry.Params, nil)
	}
	v := &ptx.Variable{Name: fmt.Sprint(entry.Name, "_param_", position), Space: ptx.Param, Size: int64(size), Align: size}
	if v.Type = ptx.Type(fmt.Sprint("b", 8*size)); v.Type.Bits() == 0 || size > 8 {
		v.Type, v.IsArray, v.Align = "b8", true, 1
	}
	entry.Params[position] = v
}

// refineTypes takes from a C++ name what the cubin leaves out: which parameters are pointers, floats and integers.
func refineTypes(entry *ptx.Function) {
	kernel, ok := cxx.Demangle(entry.Name)
	if !ok || len(kernel.Params) != len(entry.Params) {
		return
	}
	for i, v := range entry.Params {
		switch declared := kernel.Params[i]; {
		case v.IsArray:
		case declared.IsPointer():
			v.Type, v.IsPointer = "u64", true
		case declared.IsFloat():
			v.Type = ptx.Type(strings.Replace(string(v.Type), "b", "f", 1))
		case declared.IsInteger():
			v.Type = ptx.Type(strings.Replace(string(v.Type), "b", "u", 1))
		default:
			v.Type, v.IsArray = "b8", true
		}
	}
}
