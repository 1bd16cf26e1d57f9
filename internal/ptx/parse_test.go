package ptx_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/ptx"
)

const header = ".version 8.2\n.target sm_90\n.address_size 64\n"

const sample = header + `.global .align 4 .u32 table[5] = {1, 2, -3, 4, 5};
.global .u64 pointer = generic(table)+8;
.extern .shared .align 16 .b8 dynamic[];
.func (.param .b32 out) twice(.param .b32 in);
.visible .entry k(.param .u64 .ptr .global .align 1 p, .param .align 8 .b8 s[24])
.maxntid 256, 1, 1 .minnctapersm 2
{
	.reg .pred %p<2>; .reg .b32 %r<3>; .reg .b64 %rd1;
	.loc 1 7 1
top:
	.loc 2 90 3, function_name $L__name, inlined_at 1 7 1
	@!%p1 ld.global.L1::no_allocate.v2.b32 {%r1, _}, [%rd1+-4*2]; /* a
	comment */
	{ .reg .pred %p1; top: setp.lt.f32 %p1|%p0, -0f3F800000, 1.5e+1; bra top; }
	mov.u64 %rd1, pointer;
	bra top;
}
.func (.param .b32 out) twice(.param .b32 in) { ret; }
.file 1 "dir/k.cu"
.file 2 "<cuda>/cuda_fp16.hpp"
.section .debug_str { $L__name: .b8 95,0 }
`

func parse(t *testing.T, text string) *ptx.Module {
	t.Helper()
	m, err := ptx.Parse("k.ptx", text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestParseBuildsTheTree(t *testing.T) {
	m := parse(t, sample)
	k := m.Entries()[0]
	load, compare := k.Body[0], k.Body[1]
	file, line := m.Position(&load)
	for _, c := range []struct {
		what      string
		got, want any
	}{
		{"target", m.Target, "sm_90"},
		{"a pointer's alignment is not its parameter's", k.Params[0].Align, 8},
		{"struct size", k.Params[1].Size, int64(24)},
		{"launch bounds", k.MaxBlock, [3]int{256, 1, 1}},
		{"negative initialiser", int64(m.Variables[0].Init[2].Bits), int64(-3)},
		{"address initialiser", m.Variables[1].Init[0].Offset, int64(8)},
		{"dynamic shared size", m.Variables[2].Size, int64(0)},
		{"mnemonic", load.Mnemonic, "ld.global.L1::no_allocate.v2.b32"},
		{"negated guard", load.Guard.Negated, true},
		{"sink", load.Operands[0].Elems[1].Kind, ptx.Sink},
		{"address offset", load.Operands[1].Offset, int64(-8)},
		{"library frames are passed over", []any{file, line}, []any{"dir/k.cu", 7}},
		{"lines after a comment", compare.Line, 17},
		{"inner registers hide outer ones", compare.Operands[0].Elems[0].Var != load.Guard.Var, true},
		{"negated float", compare.Operands[1].Bits, uint64(0xbf800000)},
		{"decimal float", compare.Operands[2].Bits, uint64(0x402e000000000000)},
		{"inner label", k.Body[2].Operands[0].Targets, []int{1}},
		{"outer label", k.Body[4].Operands[0].Targets, []int{0}},
		{"a definition completes its declaration", m.Function("twice").Defined, true},
		{"variables reached through initialisers", len(m.VariablesOf(k)), 2},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", c.what, c.got, c.want)
		}
	}
}

func TestSavedFormsParseAlike(t *testing.T) {
	for _, lineEnd := range []string{"\r\n", "\r"} {
		saved := parse(t, "\ufeff"+strings.ReplaceAll(sample, "\n", lineEnd))
		if !reflect.DeepEqual(saved.Functions, parse(t, sample).Functions) {
			t.Errorf("a BOM and %q changed the tree", lineEnd)
		}
	}
}

func TestTritonCallersComeFromComments(t *testing.T) {
	m := parse(t, header+`.entry k() {
	.loc 1 170 27 // standard.py:170:27 @[ standard.py:191:40 @[ mine.py:12:29 ] ]
	ret; }
	.file 1 "/env/site-packages/triton/language/standard.py"`)
	if file, line := m.Position(&m.Entries()[0].Body[0]); file != "mine.py" || line != 12 {
		t.Errorf("got %s:%d, want mine.py:12", file, line)
	}
}

func TestErrorsNameLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"__global__ void k() {}":                                           `k.ptx:1: expected ".version"`,
		header + ".entry k() {\nbra nowhere; }":                            "k.ptx:5: nowhere is not declared",
		header + ".entry k() { ret;":                                       "found the end of the file",
		header + ".entry k() { a: a: ret; }":                               "defined twice",
		header + ".global .b8 a[1] = {1, 2};":                              "more initial values",
		header + ".global .b8 a[1<<20][1<<20];":                            "larger than",
		header + ".global .b8 a[1/0];":                                     "divided by zero",
		header + "/* open":                                                 "never closed",
		header + ".entry k() " + strings.Repeat("{", 1e6):                  "nested more than 64",
		header + ".global .b8 a[" + strings.Repeat("-(", 1e6):              "nested more than 64",
		header + strings.Repeat(" ", ptx.MaxTextBytes):                     "the limit is",
		".version 8.2\n.target sm_90\n.address_size 32\n.entry k() {ret;}": "only 64",
	} {
		if _, err := ptx.Parse("k.ptx", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.70q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add(header + ".entry k() { .reg .b32 %r; t: .branchtargets a, b; a: brx.idx %r, t; b: p: .callprototype _ (); call (%r), %r, (), p; }")
	f.Fuzz(func(t *testing.T, text string) {
		m, err := ptx.Parse("fuzz.ptx", text)
		if err != nil {
			var syntax *ptx.SyntaxError
			if !errors.As(err, &syntax) || syntax.Line < 1 {
				t.Fatalf("an error without a line: %v", err)
			}
			return
		}
		for _, function := range m.Functions {
			m.VariablesOf(function)
			for i := range function.Body {
				if _, line := m.Position(&function.Body[i]); line < 1 {
					t.Fatalf("instruction %d has no position", i)
				}
			}
		}
	})
}
