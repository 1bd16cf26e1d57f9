package emu

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
)

const longestString = 4096

// runtimeCall is one lane's call of printf or of a failing assert.
type runtimeCall struct {
	warp *warp
	step *program.Step
	lane int
}

// peek reads bytes for the runtime's own use. Bounds hold, but printing races with nothing.
func (c runtimeCall) peek(address uint64, size int) uint64 {
	at, access := span{lane: c.lane, lanes: 1}, *c.step.Access
	access.Size = size
	c.warp.memory.resolve(c.step, &access, address, size, &at)
	defer c.warp.worker.unlock()
	if !at.page.Defined(at.at, size) {
		checkUnused(c.warp.undefined.originOf(c.step, at))
	}
	return memory.Uint(at.page.Data[at.at:], size)
}

func (c runtimeCall) text(address uint64) string {
	if address == 0 {
		return "(null)"
	}
	var text []byte
	for len(text) < longestString {
		character := byte(c.peek(address+uint64(len(text)), 1))
		if character == 0 {
			break
		}
		text = append(text, character)
	}
	return string(text)
}

// conversion matches flags, width, precision, length and verb.
var conversion = regexp.MustCompile(`%([-+ #0]*)(\*|\d{0,3})(\.\*|\.\d{0,3})?(hh|h|ll|l|z|j|t)?([diuoxXcspfFeEgGaA%])`)

func (c runtimeCall) printf() {
	w := c.warp
	if w.log.isFull() {
		return
	}
	format, next := c.text(w.registers.get(c.step.Sources[0], c.lane)), w.registers.get(c.step.Sources[1], c.lane)
	argument := func(size int) uint64 {
		next = (next+uint64(size)-1)&-uint64(size) + uint64(size)
		return c.peek(next-uint64(size), size)
	}
	w.log.print(conversion.ReplaceAllStringFunc(format, func(spec string) string {
		return convert(conversion.FindStringSubmatch(spec), argument, c.text)
	}))
}

// convert formats one of C's conversions with the nearest of Go's.
func convert(match []string, argument func(size int) uint64, text func(uint64) string) string {
	flags, width, precision, length, verb := match[1], match[2], match[3], match[4], match[5]
	for _, starred := range []*string{&width, &precision} {
		if strings.Contains(*starred, "*") {
			*starred = strings.Replace(*starred, "*", fmt.Sprint(int32(argument(4))%1000), 1)
		}
	}
	prefix := "%" + flags + width
	switch verb {
	case "%":
		return "%"
	case "c":
		return fmt.Sprintf(prefix+"s", []byte{byte(argument(4))})
	case "s":
		return fmt.Sprintf(prefix+precision+"s", text(argument(8)))
	case "p":
		return fmt.Sprintf(prefix+"s", fmt.Sprintf("%#x", argument(8)))
	case "d", "i", "u", "o", "x", "X":
		size := map[string]int{"": 4, "hh": 1, "h": 2}[length]
		if size == 0 {
			size = 8
		}
		value := argument(max(size, 4)) << (64 - 8*size)
		if verb == "d" || verb == "i" {
			return fmt.Sprintf(prefix+precision+"d", int64(value)>>(64-8*size))
		}
		return fmt.Sprintf(prefix+precision+strings.Replace(verb, "u", "d", 1), value>>(64-8*size))
	}
	return convertFloat(prefix, precision, verb, math.Float64frombits(argument(8)))
}

func convertFloat(prefix, precision, verb string, value float64) string {
	if math.IsInf(value, 0) || math.IsNaN(value) {
		name := strings.TrimPrefix(strings.ToLower(fmt.Sprint(value)), "+")
		if verb < "a" {
			name = strings.ToUpper(name)
		}
		return fmt.Sprintf(prefix+"s", name)
	}
	if hexadecimal, ok := map[string]string{"a": "x", "A": "X"}[verb]; ok {
		verb = hexadecimal
	} else if precision == "" {
		precision = ".6"
	}
	return fmt.Sprintf(prefix+precision+verb, value)
}
