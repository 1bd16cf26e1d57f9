package differential

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/ptx"
)

// space is one way to address a thread's scratch memory.
type space struct {
	// modifier is empty for a generic address.
	modifier string
	// home is the state space in which the memory lies.
	home string
}

var (
	atomicSpaces = []space{
		{".global", "global"}, {".shared", "shared"}, {".shared::cta", "shared"}, {".shared::cluster", "shared"},
		{"", "global"}, {"", "shared"},
	}
	writableSpaces = append([]space{{".local", "local"}, {"", "local"}}, atomicSpaces...)
)

// label tells generic addresses of different homes apart.
func (s space) label() string {
	if s.modifier == "" {
		return " on " + s.home
	}
	return ""
}

// around fills 16 bytes of scratch memory from two registers, runs code with their address in %d11, and reads them back into %d8 and %d9.
func (s space) around(low, high, code string) string {
	address := "mov.u64"
	if s.modifier == "" {
		address = "cvta." + s.home + ".u64"
	}
	return strings.ReplaceAll(fmt.Sprintf("st.HOME.v2.b64 [%%HOME], {%s, %s};\n%s %%d11, %%HOME;\n%s\nld.HOME.v2.b64 {%%d8, %%d9}, [%%HOME];",
		low, high, address, code), "HOME", s.home)
}

// shape is a type, a vector width, and the kind of register that holds each element.
type shape struct {
	item     ptx.Type
	count    int
	register string
}

func shapes() []shape {
	var all []shape
	for _, name := range strings.Fields("b8 u8 s8 b16 u16 s16 b32 u32 s32 f32 b64 u64 s64 f64") {
		t := ptx.Type(name)
		for _, count := range []int{1, 2, 4} {
			for _, width := range []int{16, 32, 64} {
				widened := width > t.Bits() && name[0] != 'f' && (count == 1 || width == 2*t.Bits())
				if count*t.Bits() <= 128 && (width == t.Bits() || widened) {
					all = append(all, shape{t, count, registerKind(width)})
				}
			}
		}
	}
	return all
}

func (s shape) suffix() string {
	if s.count == 1 {
		return "." + string(s.item)
	}
	return fmt.Sprintf(".v%d.%s", s.count, s.item)
}

// offset is the last place for the shape in 16 bytes.
func (s shape) offset() int { return 16 - s.count*s.item.Bits()/8 }

// registers returns consecutive registers for the shape, and the operand that lists them.
func (s shape) registers(first int) (names []string, operand string) {
	for i := range s.count {
		names = append(names, fmt.Sprint(s.register, first+i))
	}
	if s.count == 1 {
		return names, names[0]
	}
	return names, "{" + strings.Join(names, ", ") + "}"
}

func memoryProbes() []*probe {
	var probes []*probe
	for _, s := range shapes() {
		for _, where := range writableSpaces {
			probes = append(probes, loadProbe("ld"+where.modifier, where, s), storeProbe("st"+where.modifier, where, s))
		}
		probes = append(probes, readOnlyProbes(s)...)
	}
	return slices.Concat(probes, qualifiedProbes(), asyncCopyProbes(), matrixProbes())
}

func loadProbe(opcode string, where space, s shape) *probe {
	results, dest := s.registers(4)
	return &probe{
		name: opcode + s.suffix() + " " + s.register + where.label(), operands: noise(opcode), results: results,
		code: where.around("%d0", "%d1", fmt.Sprintf("%s%s %s, [%%d11+%d];", opcode, s.suffix(), dest, s.offset())),
	}
}

func storeProbe(opcode string, where space, s shape) *probe {
	_, source := s.registers(0)
	return &probe{
		name: opcode + s.suffix() + " " + s.register + where.label(), operands: noise(opcode), results: []string{"%d8", "%d9"},
		code: where.around("%d2", "%d3", fmt.Sprintf("%s%s [%%d11+%d], %s;", opcode, s.suffix(), s.offset(), source)),
	}
}

func readOnlyProbes(s shape) []*probe {
	const constant = "mov.u64 %d11, constants;\nand.b64 %d10, %d0, 16;\nadd.u64 %d11, %d11, %d10;\n"
	var probes []*probe
	results, dest := s.registers(4)
	add := func(opcode, label, before, address string) {
		probes = append(probes, &probe{
			name: opcode + s.suffix() + " " + s.register + label, operands: noise(opcode + label), results: results,
			code: fmt.Sprintf("%s%s%s %s, [%s+%d];", before, opcode, s.suffix(), dest, address, s.offset()),
		})
	}
	add("ld.global.nc", "", "", "%input")
	add("ldu.global", "", "ld.param.u64 %d11, [operands];\ncvta.to.global.u64 %d11, %d11;\n", "%d11")
	add("ld.const", "", constant, "%d11")
	add("ld", " on const", constant+"cvta.const.u64 %d11, %d11;\n", "%d11")
	add("ld.param", "", "", "bytes")
	add("ld.param", " by address", strings.Replace(constant, "constants", "bytes", 1), "%d11")
	return probes
}

// qualifiedProbes try the modifiers that order or cache an access, and must leave its value alone.
func qualifiedProbes() []*probe {
	var probes []*probe
	global, word := space{".global", "global"}, shape{"s16", 1, "%r"}
	for _, opcode := range strings.Fields(`ld.weak.global ld.volatile.global ld.relaxed.cta.global ld.relaxed.cluster.global
		ld.acquire.gpu.global ld.acquire.sys.global ld.global.ca ld.global.cg ld.global.cs ld.global.cv ld.global.lu
		ld.global.L1::evict_last ld.global.L1::no_allocate.L2::128B`) {
		probes = append(probes, loadProbe(opcode, global, word))
	}
	for _, opcode := range strings.Fields(`st.weak.global st.volatile.global st.relaxed.cta.global st.release.gpu.global
		st.release.sys.global st.global.wb st.global.cg st.global.cs st.global.wt st.global.L1::evict_first`) {
		probes = append(probes, storeProbe(opcode, global, word))
	}
	for _, p := range probes {
		p.operands = noise("qualified")
	}
	return probes
}

func asyncCopyProbes() []*probe {
	var probes []*probe
	for _, copying := range []struct {
		cache string
		size  int
	}{{"ca", 4}, {"ca", 8}, {"ca", 16}, {"cg", 16}} {
		for _, limit := range []string{"", ", %r4", ", %p0", ", 3"} {
			instruction := fmt.Sprintf("cp.async.%s.shared.global [%%d11], [%%input], %d%s", copying.cache, copying.size, limit)
			// PTX leaves a source size above the size of the copy undefined.
			code := fmt.Sprintf("rem.u32 %%r4, %%r0, %d;\n%s;\ncp.async.commit_group;\ncp.async.wait_group 0;", copying.size+1, instruction)
			probes = append(probes, &probe{
				name: instruction, operands: noise("cp.async"), results: []string{"%d8", "%d9"},
				code: space{".shared", "shared"}.around("%d2", "%d3", code),
			})
		}
	}
	return probes
}

// matrixProbes use each thread's scratch memory as a row.
func matrixProbes() []*probe {
	var probes []*probe
	for _, count := range []int{1, 2, 4} {
		for _, transposed := range []string{"", ".trans"} {
			suffix := fmt.Sprintf("matrix.sync.aligned.m8n8.x%d%s.shared.b16", count, transposed)
			loaded, _ := shape{"b32", count, "%r"}.registers(4)
			stored, _ := shape{"b32", count, "%r"}.registers(0)
			add := func(name, operands string, results []string) {
				code := fmt.Sprintf("bar.warp.sync -1;\n%s %s;\nbar.warp.sync -1;", name, operands)
				probes = append(probes, &probe{name: name, operands: noise("matrix"), results: results, code: space{".shared", "shared"}.around("%d2", "%d3", code)})
			}
			add("ld"+suffix, "{"+strings.Join(loaded, ", ")+"}, [%d11]", loaded)
			add("st"+suffix, "[%d11], {"+strings.Join(stored, ", ")+"}", []string{"%d8", "%d9"})
		}
	}
	return probes
}
