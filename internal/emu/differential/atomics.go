package differential

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/ptx"
)

const scalarAtomics = `and.b32 and.b64 or.b32 or.b64 xor.b32 xor.b64 exch.b32 exch.b64 cas.b16 cas.b32 cas.b64
	add.u32 add.s32 add.u64 inc.u32 dec.u32 min.u32 min.s32 min.u64 min.s64 max.u32 max.s32 max.u64 max.s64
	add.f32 add.f64 add.noftz.f16 add.noftz.f16x2 add.noftz.bf16 add.noftz.bf16x2`

// atomicProbes give each thread an address of its own, so that the order of threads does not matter.
func atomicProbes() []*probe {
	var probes []*probe
	for _, opcode := range []string{"atom", "red"} {
		for _, where := range atomicSpaces {
			for _, operation := range strings.Fields(scalarAtomics) {
				if opcode == "atom" || !strings.HasPrefix(operation, "exch") && !strings.HasPrefix(operation, "cas") {
					probes = append(probes, scalarAtomic(opcode+where.modifier+"."+operation, where))
				}
			}
			if where.home == "global" {
				probes = append(probes, vectorAtomics(opcode+where.modifier, where)...)
			}
		}
	}
	for _, mnemonic := range strings.Fields(`atom.relaxed.cta.global.add.u32 atom.acquire.cluster.global.add.u32
		atom.global.gpu.acq_rel.add.u32 atom.release.sys.global.add.u32 red.release.gpu.global.add.u32`) {
		probes = append(probes, scalarAtomic(mnemonic, atomicSpaces[0]))
	}
	return probes
}

func scalarAtomic(mnemonic string, where space) *probe {
	t := ptx.Type(mnemonic[strings.LastIndex(mnemonic, ".")+1:])
	kind := registerKind(t.Bits())
	p := &probe{name: mnemonic + where.label(), operands: typedTable(fewRows, t, t), results: []string{"%d8"}}
	operands := "[%d11], " + kind + "7"
	if strings.Contains(mnemonic, ".cas.") {
		operands, p.operands = operands+", "+kind+"2", typedTable(fewRows, t, t, t)
	}
	if strings.HasPrefix(mnemonic, "atom") {
		operands, p.results = kind+"4, "+operands, append(p.results, kind+"4")
	}
	p.operands = p.operands.amended("in memory", func(r *row) { r[0] |= 0xa5a5a5a5a5a5a5a5 << t.Bits() })
	if t == "f64" {
		p.operands = p.operands.amended("with one quiet NaN", keepOneQuietNaN)
	}
	// The operand is loaded afresh because ptxas 13.0 takes the wrong upper half for a pair cut from a 64-bit register.
	p.code = where.around("%d0", "%d3", fmt.Sprintf("ld.volatile.global.b%d %s7, [%%input+8];\n%s %s;", t.Bits(), kind, mnemonic, operands))
	return p
}

// keepOneQuietNaN avoids what PTX leaves undefined, and what an H100 does one way in global memory and
// another in shared: whether a signalling NaN is made quiet, and which of two NaNs survives.
func keepOneQuietNaN(r *row) {
	const quiet = 1 << 51
	double := floats["f64"]
	for i, operand := range r[:2] {
		if double.isNaN(operand) {
			r[i] |= quiet
		}
	}
	if double.isNaN(r[0]) && double.isNaN(r[1]) {
		r[1] = r[0]
	}
}

func vectorAtomics(opcode string, where space) []*probe {
	var probes []*probe
	for _, t := range []ptx.Type{"f32", "f16", "bf16", "f16x2", "bf16x2"} {
		operations := []string{"add.noftz", "min.noftz", "max.noftz"}
		if t == "f32" {
			operations = []string{"add"}
		}
		for _, operation := range operations {
			for count := 2; count*t.Bits() <= 128; count *= 2 {
				probes = append(probes, vectorAtomic(opcode+"."+operation, where, shape{t, count, registerKind(t.Bits())}))
			}
		}
	}
	return probes
}

// vectorAtomic keeps the first half of its row in memory, and takes the second as its operand.
func vectorAtomic(opcode string, where space, s shape) *probe {
	registers, vector := s.registers(4)
	var code strings.Builder
	for i, register := range registers {
		fmt.Fprintf(&code, "ld.global.b%d %s, [%%input+%d];\n", s.item.Bits(), register, 16+i*s.item.Bits()/8)
	}
	p := &probe{name: opcode + s.suffix() + where.label(), operands: vectorTable(s.item), results: []string{"%d8", "%d9"}}
	dest := ""
	if strings.HasPrefix(opcode, "atom") {
		dest, p.results = vector+", ", slices.Concat(p.results, registers)
	}
	fmt.Fprintf(&code, "%s%s %s[%%d11], %s;", opcode, s.suffix(), dest, vector)
	p.code = where.around("%d0", "%d1", code.String())
	return p
}

func vectorTable(t ptx.Type) *table {
	return newTable("vectors of "+string(t), fewRows, func(_ *rand.Rand, rows []row) {
		pairs := typedTable(fewRows, t, t).rows()
		for i := range rows {
			for at := 0; at < 128; at += t.Bits() {
				pair := pairs[(i+at*at)%fewRows]
				rows[i][at/64] |= pair[0] << (at % 64)
				rows[i][2+at/64] |= pair[1] << (at % 64)
			}
		}
	})
}
