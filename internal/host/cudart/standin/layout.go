package standin

import (
	"debug/dwarf"
	"debug/elf"
	"errors"
	"path/filepath"
)

const layoutFile = "layout.so"

// Layout is what the toolkit's headers say.
type Layout struct {
	// Version is as in 13000.
	Version int
	// Properties is cudaDeviceProp.
	Properties *dwarf.StructType
}

// Layout reads it from the debugging information of c/layout.c.
func (s *StandIn) Layout() (*Layout, error) {
	file, err := elf.Open(filepath.Join(s.Folder, layoutFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := file.DWARF()
	if err != nil {
		return nil, err
	}
	layout := &Layout{}
	for entries := data.Reader(); layout.Version == 0 || layout.Properties == nil; {
		entry, err := entries.Next()
		if err != nil || entry == nil {
			return nil, errors.Join(errors.New("the stand-in lacks its debugging information"), err)
		}
		if entry.Tag != dwarf.TagVariable {
			continue
		}
		offset, _ := entry.Val(dwarf.AttrType).(dwarf.Offset)
		switch of, _ := data.Type(offset); of := of.(type) {
		case *dwarf.StructType:
			layout.Properties = of
		case *dwarf.ArrayType:
			layout.Version = int(of.Count)
		}
	}
	return layout, nil
}
