package differential

import (
	"fmt"
	"strings"

	"github.com/kspec-go/kspec/internal/emu/arith"
)

func arithmeticProbes() []*probe {
	var probes []*probe
	for _, op := range arith.Forms() {
		probes = append(probes, arithmeticProbe(op))
	}
	return probes
}

func arithmeticProbe(op *arith.Op) *probe {
	p := &probe{name: op.Form, bound: documentedBound(op)}
	p.operands = operandsOf(op, p.bound != nil)
	if op.Form == "lop3.b32" {
		p.code, p.results = everyLogicTable(), []string{"%r4"}
		return p
	}
	var sources []string
	for i, t := range op.Sources {
		sources = append(sources, fmt.Sprint(registerKind(t.Bits()), i))
	}
	for i, t := range op.Dests {
		p.results = append(p.results, fmt.Sprint(registerKind(t.Bits()), 4+i))
	}
	dests, before, after := strings.Join(p.results, "|"), "", ""
	if op.CarryIn {
		before = fmt.Sprintf("selp.u32 %%r6, 1, 0, %s;\nadd.cc.u32 %%r6, %%r6, 0xffffffff;\n", sources[len(sources)-1])
		sources = sources[:len(sources)-1]
	}
	if op.CarryOut {
		dests, p.results[1], after = p.results[0], "%r5", "\naddc.u32 %r5, 0, 0;"
	}
	p.code = fmt.Sprintf("%s%s %s, %s;%s", before, op.Form, dests, strings.Join(sources, ", "), after)
	return p
}

// everyLogicTable hashes the results of all 256 tables, since a table must be a constant.
func everyLogicTable() string {
	var code strings.Builder
	code.WriteString("mov.b32 %r4, 0;")
	for table := range 256 {
		fmt.Fprintf(&code, "\nlop3.b32 %%r5, %%r0, %%r1, %%r2, %d;\nmad.lo.u32 %%r4, %%r4, 16777619, %%r5;", table)
	}
	return code.String()
}

func operandsOf(op *arith.Op, approximate bool) *table {
	first, _ := halves(op.Sources[0])
	switch unary := len(op.Sources) == 1; {
	case unary && first.Bits() <= 8:
		return sweepTable(fewRows, first)
	case unary && first.Bits() == 16:
		return sweepTable(sweepRows, op.Sources[0])
	case approximate:
		return typedTable(sweepRows, op.Sources...)
	case strings.HasPrefix(op.Form, "set"):
		return typedTable(fewRows, op.Sources...)
	case op.Form == "fns.b32":
		// PTX leaves a base above 31 undefined.
		return typedTable(manyRows, op.Sources...).amended("with a base below 32", func(r *row) { r[1] &= 31 })
	}
	return typedTable(manyRows, op.Sources...)
}

// operandProbes try the ways to write an operand that a form's own probe does not.
func operandProbes() []*probe {
	var probes []*probe
	operands := typedTable(fewRows, "b64", "b64", "b64").amended("for operands", func(*row) {})
	add := func(code string, results ...string) {
		probes = append(probes, &probe{name: strings.ReplaceAll(code, "\n", " "), operands: operands, code: code, results: results})
	}
	add("setp.lt.and.s32 %p4|%p5, %r0, %r1, !%p2;", "%p4", "%p5")
	add("setp.lt.xor.u64 %p4, %d0, %d1, !%p2;", "%p4")
	add("setp.gt.s16 _|%p5, %h0, %h1;", "%p5")
	add("set.ne.or.u32.b16 %r4, %h0, %h1, !%p2;", "%r4")
	add("mov.b32 %r4, %r0;\n@%p2 add.s32 %r4, %r4, -7;\n@!%p1 xor.b32 %r4, %r4, 0x80000001;", "%r4")
	add("add.s16 %h4, %h0, -3;\nshr.s64 %d4, %d0, 70;\nmul.wide.s32 %d5, %r0, -4;", "%h4", "%d4", "%d5")
	add("mul.rn.f32 %r4, %r0, 0f3FB8AA3B;\nadd.rn.f32 %r5, %r0, 0.1;", "%r4", "%r5")
	add("sub.cc.u32 %r4, %r0, %r1;\nsubc.cc.u32 %r5, %r1, %r2;\nsubc.u32 %r6, 0, 0;", "%r4", "%r5", "%r6")
	add("mov.pred %p4, %p0;\nmov.b16 %h4, %h0;\nmov.f32 %r4, %r0;\nmov.f64 %d4, %d0;", "%p4", "%h4", "%r4", "%d4")
	add("mov.b32 %r4, {%h0, %h1};", "%r4")
	add("mov.b64 %d4, {%r0, %r1};", "%d4")
	add("mov.b64 %d4, {%h0, %h1, %h2, %h0};", "%d4")
	add("mov.b32 {%h4, %h5}, %r0;", "%h4", "%h5")
	add("mov.b32 {_, %h5}, %r0;", "%h5")
	add("mov.b64 {%r4, %r5}, %d0;", "%r4", "%r5")
	add("mov.b64 {%h4, %h5, %h6, %h7}, %d0;", "%h4", "%h5", "%h6", "%h7")
	add("mov.b16 {%b4, %b5}, %h0;\nmov.b16 %h4, {%b5, %b4};", "%h4")
	add("mov.b32 {%b4, %b5, %b6, %b7}, %r0;\nmov.b32 %r4, {%b6, %b4, %b7, %b5};", "%r4")
	for _, to := range strings.Fields("s8 u8 s16 u16 s32 u32") {
		add("cvt."+to+".s64 %d4, %d0;", "%d4")
		add("cvt.s64."+to+" %d4, %d0;", "%d4")
		add("cvt.rni."+to+".f32 %r4, %r0;", "%r4")
	}
	return probes
}
