package trial

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/internal/device/tensormap"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/launch"
	"github.com/kspec-go/kspec/internal/ptx"
)

const pointerSize = 8

// argumentWidths gives the size of each leaf of args.
func argumentWidths(k *launch.Kernel, args []directive.Arg) (widths []int, err error) {
	if len(args) != len(k.Entry.Params) {
		return nil, fmt.Errorf("%s has %d parameters, but %d are given; write null for a pointer that it does not use", k.Name, len(k.Entry.Params), len(args))
	}
	for i, param := range k.Entry.Params {
		if args[i].Kind != directive.StructArg {
			widths = append(widths, int(param.Size))
			continue
		}
		fit := structFit{fields: directive.Leaves(args[i].Fields), param: param, loads: loadsOf(k.Entry, param), known: map[[2]int]*fitting{}}
		fit.holdsMaps = k.HoldsTensorMaps(i)
		best := fit.from(0, 0)
		if best == nil || !param.IsArray {
			return nil, fmt.Errorf("the %d fields of argument %d do not fit the parameter, which has %d bytes", len(fit.fields), i+1, param.Size)
		}
		widths = append(widths, best.widths...)
	}
	return widths, nil
}

// loadsOf maps each offset at which the entry reads a parameter to the size that it reads there.
func loadsOf(entry *ptx.Function, param *ptx.Variable) map[int]int {
	loads, aliases := map[int]int{}, map[*ptx.Variable]bool{param: true}
	for i := range entry.Body {
		in := &entry.Body[i]
		if len(in.Operands) < 2 {
			continue
		}
		to, from := in.Operands[0], in.Operands[1]
		if in.Opcode() == "mov" && to.Var != nil && aliases[from.Var] {
			aliases[to.Var] = true
		}
		if in.Opcode() != "ld" || len(from.Elems) == 0 || !aliases[from.Elems[0].Var] {
			continue
		}
		bits, _ := strconv.Atoi(in.Mnemonic[strings.LastIndex(in.Mnemonic, ".")+2:])
		for part := range max(len(to.Elems), 1) {
			at := int(from.Offset) + part*bits/8
			loads[at] = max(loads[at], bits/8)
		}
	}
	return loads
}

// structFit finds the widths of a struct's fields. The PTX has only its size, and the places at which it is read.
type structFit struct {
	fields []directive.Arg
	param  *ptx.Variable
	loads  map[int]int
	known  map[[2]int]*fitting
	// holdsMaps says that its tensor maps are there by value.
	holdsMaps bool
}

// fitting lays out the last fields of a struct. Its penalty counts what the loads do not bear out.
type fitting struct {
	widths  []int
	penalty int
}

// from returns the best layout of the fields from one on, the first of which starts at end or after, or nil.
func (s *structFit) from(field, end int) *fitting {
	if field == len(s.fields) {
		if RoundUp(end, max(s.param.Align, 1)) != int(s.param.Size) {
			return nil
		}
		return &fitting{penalty: s.strays(end, int(s.param.Size))}
	}
	best, seen := s.known[[2]int{field, end}]
	if seen || end >= int(s.param.Size) {
		return best
	}
	for _, width := range s.possibleWidths(s.fields[field]) {
		at := RoundUp(end, min(width, max(s.param.Align, pointerSize)))
		rest := s.from(field+1, at+width)
		if rest == nil {
			continue
		}
		penalty := rest.penalty + s.strays(end, at) + s.strays(at+1, at+width)
		if s.loads[at] != width {
			penalty++
		}
		if best == nil || penalty < best.penalty {
			best = &fitting{append([]int{width}, rest.widths...), penalty}
		}
	}
	s.known[[2]int{field, end}] = best
	return best
}

// strays weighs the loads that start in a range where no field does.
func (s *structFit) strays(from, to int) (penalty int) {
	for at := from; at < to; at++ {
		if s.loads[at] != 0 {
			penalty += len(s.fields)
		}
	}
	return penalty
}

// possibleWidths has the likeliest first.
func (s *structFit) possibleWidths(field directive.Arg) []int {
	if field.Map != nil && s.holdsMaps {
		return []int{tensormap.Size}
	}
	switch field.Kind {
	case directive.IntegerArg:
		return []int{4, 8, 1, 2}
	case directive.FloatArg, directive.ScalarArg:
		return []int{4, 8}
	}
	return []int{pointerSize}
}
