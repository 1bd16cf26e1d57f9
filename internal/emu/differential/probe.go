// Package differential runs every instruction form whose result is deterministic on a device, so that
// the emulator can be compared with a GPU, live or as recorded in testdata.
//
// A probe is a few lines of PTX that each thread runs on one row of a table of operands. Probes that
// share a table are batched into one kernel. A probe's answer is the bytes of the registers that it names.
//
// Every row counts, also where PTX lets the machine choose, as in a division by zero or the payload of a NaN.
// The tables avoid only operands whose result is undefined, and say so where they do.
//
// To record a GPU's answers again, after adding a form or changing the operands:
//
//	go test ./internal/emu/differential -run TestAgreesWithGPU -record testdata/h100.json.gz
//
// The instructions on matrices have probes of their own, in matrix.go, and a recording of their own:
//
//	go test ./internal/emu/differential -run TestMatricesAgreeWithGPU -record-matrices testdata/h200-matrices.json.gz
package differential

import (
	"encoding/binary"
	"slices"
	"strings"
)

// probe tests one form.
type probe struct {
	name     string
	operands *table
	// code finds operand i in %d<i>, its low bits in %r<i> and %h<i>, and its lowest bit in %p<i>, for i
	// from 0 to 3. It may write the registers of the same four kinds from 4 up.
	code    string
	results []string
	// bound is nil for an exact form.
	bound *bound
}

func allProbes() []*probe {
	return slices.Concat(arithmeticProbes(), operandProbes(), memoryProbes(), atomicProbes(), laneProbes())
}

// resultSize is the bytes that a register takes in an answer.
func resultSize(register string) int {
	return 1 << strings.IndexByte("phrd", register[1])
}

// registerKind is the prefix of the narrowest registers that hold so many bits.
func registerKind(bits int) string {
	switch {
	case bits == 1:
		return "%p"
	case bits <= 16:
		return "%h"
	case bits == 32:
		return "%r"
	}
	return "%d"
}

// answer holds one column for each of a probe's results, with one value for each row.
type answer []byte

func (p *probe) answerSize() int { return p.columnStart(len(p.results)) }

func (p *probe) columnStart(result int) (at int) {
	for _, register := range p.results[:result] {
		at += resultSize(register) * p.operands.size
	}
	return at
}

func (p *probe) cell(a answer, result, row int) []byte {
	size := resultSize(p.results[result])
	return a[p.columnStart(result)+row*size:][:size]
}

func (p *probe) value(a answer, result, row int) uint64 {
	var word [8]byte
	copy(word[:], p.cell(a, result, row))
	return binary.LittleEndian.Uint64(word[:])
}
