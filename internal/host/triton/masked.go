package triton

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/ptx"
)

// A load with a mask and no `other` leaves the masked elements undefined, but Triton's PTX zeroes them:
//
//	mov.u32 %r1, 0x0;
//	@%p1 ld.global.b32 { %r1 }, [ %rd1 + 0 ];
//
// A load of integers with other=0 looks the same, so only Triton's IR tells which they are.

// parse returns a module in which those moves take a register that nothing sets. It holds 0, and is undefined.
func parse(name, text, ir string) (*ptx.Module, error) {
	module, err := ptx.Parse(name, text)
	if err != nil {
		return nil, err
	}
	lacksOther := loadsWithoutOther(ir)
	if lacksOther[place{}] {
		return nil, &device.UnsupportedError{What: "a masked load with no line of Python, as TRITON_DISABLE_LINE_INFO leaves it"}
	}
	module.MaskedLoads = map[ptx.Position]bool{}
	for _, f := range module.Functions {
		for i := range f.Body {
			load := &f.Body[i]
			if load.Opcode() != "ld" || load.Guard == nil || load.Loc == nil {
				continue
			}
			if lacksOther[place{load.Loc.File, load.Loc.Line, load.Loc.Column}] && unsetDefaults(f.Body[:i], load) {
				file, line := module.Position(load)
				module.MaskedLoads[ptx.Position{File: file, Line: line}] = true
			}
		}
	}
	return module, nil
}

// unsetDefaults changes the moves of 0 to a load's destinations that come just before it, and reports whether there were any.
func unsetDefaults(before []ptx.Instruction, load *ptx.Instruction) (found bool) {
	if len(load.Operands) == 0 {
		return false
	}
	destinations := append([]ptx.Operand{load.Operands[0]}, load.Operands[0].Elems...)
	var unset *ptx.Variable
	for _, move := range slices.Backward(before) {
		if move.Opcode() != "mov" || len(move.Operands) != 2 || move.Operands[0].Var == nil {
			break
		}
		to, from := move.Operands[0].Var, &move.Operands[1]
		isDestination := slices.ContainsFunc(destinations, func(o ptx.Operand) bool { return o.Var == to })
		if !isDestination || from.Kind != ptx.Integer || from.Bits != 0 {
			break
		}
		if unset == nil {
			unset = &ptx.Variable{Name: "%masked", Space: ptx.Reg, Type: to.Type, Size: to.Size, Align: to.Align}
		}
		*from = ptx.Operand{Kind: ptx.Register, Var: unset}
	}
	return unset != nil
}

// place is one in Python's source.
type place struct {
	file         string
	line, column int
}

var (
	// These match `%v = tt.load %pointers, %mask : tensor<...> loc(#loc7)`, `#loc7 = loc("v"(#loc4))` and
	// `#loc4 = loc("k.py":8:14)`.
	loadPattern  = regexp.MustCompile(`(?m)= (?:tt|ttg)\.load ((?:%[^\s,]+, )*%[^\s,]+) .* loc\((#loc\d*)\)$`)
	namedPattern = regexp.MustCompile(`(?m)^(#loc\d*) = loc\(".*"\((#loc\d*)\)\)$`)
	placePattern = regexp.MustCompile(`(?m)^(#loc\d*) = loc\("(.*)":(\d+):(\d+)\)$`)
	// MLIR writes a byte that is not plain ASCII as a backslash and two hex digits.
	escapePattern = regexp.MustCompile(`\\(\\|[0-9A-F]{2})`)
)

// loadsWithoutOther tells the places of masked loads that never have `other`. A function's may have it in only some calls.
// Those with no place share the zero one.
func loadsWithoutOther(ir string) map[place]bool {
	const withMask, withOther = 2, 3
	places := placesIn(ir)
	lacksOther := map[place]bool{}
	for _, load := range loadPattern.FindAllStringSubmatch(ir, -1) {
		at := places[load[2]]
		_, isSeen := lacksOther[at]
		operands := strings.Count(load[1], "%")
		if operands == withOther && at != (place{}) || operands == withMask && !isSeen {
			lacksOther[at] = operands == withMask
		}
	}
	return lacksOther
}

func placesIn(ir string) map[string]place {
	places := map[string]place{}
	for _, match := range placePattern.FindAllStringSubmatch(ir, -1) {
		line, _ := strconv.Atoi(match[3])
		column, _ := strconv.Atoi(match[4])
		places[match[1]] = place{unescape(match[2]), line, column}
	}
	for _, match := range namedPattern.FindAllStringSubmatch(ir, -1) {
		if at, isPlaced := places[match[2]]; isPlaced {
			places[match[1]] = at
		}
	}
	return places
}

func unescape(text string) string {
	return escapePattern.ReplaceAllStringFunc(text, func(escape string) string {
		code, err := strconv.ParseUint(escape[1:], 16, 8)
		if err != nil {
			return `\`
		}
		return string([]byte{byte(code)})
	})
}
