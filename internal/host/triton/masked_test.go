package triton

import (
	"maps"
	"testing"

	"github.com/kspec-go/kspec/internal/ptx"
)

const (
	// The loads have no `other`, have one, and have one in only one of two calls.
	fourLoads = `
    %a = tt.load %p, %m evictionPolicy = evict_last : tensor<128x!tt.ptr<i32>> loc(#loc9)
    %b = tt.load %p, %m, %zero : tensor<128x!tt.ptr<i32>> loc(#loc2)
    %c = tt.load %p, %m, %zero : tensor<128x!tt.ptr<i32>> loc(#loc3)
    %d = tt.load %p, %m : tensor<128x!tt.ptr<i32>> loc(#loc3)
#loc1 = loc("caf\C3\A9.py":8:14)
#loc2 = loc("caf\C3\A9.py":8:40)
#loc3 = loc("caf\C3\A9.py":9:14)
#loc9 = loc("a"(#loc1))
`
	theirPTX = `.version 8.7
.target sm_90a
.address_size 64
.visible .entry k() {
	.reg .pred %p1;
	.reg .b32 %r<5>;
	.reg .b64 %rd1;
	.loc 1 8 14
	mov.u32 %r1, 0x0;
	mov.u32 %r2, 0x0;
	@%p1 ld.global.v2.b32 { %r1, %r2 }, [ %rd1 + 0 ];
	.loc 1 8 40
	mov.u32 %r3, 0x0;
	@%p1 ld.global.b32 { %r3 }, [ %rd1 + 0 ];
	.loc 1 9 14
	mov.u32 %r4, 0x0;
	@%p1 ld.global.b32 { %r4 }, [ %rd1 + 0 ];
	ret;
}
.file 1 "caf\303\251.py"
`
)

func TestOnlyLoadsWithoutOtherLoseTheirZeros(t *testing.T) {
	module, err := parse("k.ptx", theirPTX, fourLoads)
	if err != nil {
		t.Fatal(err)
	}
	if want := (map[ptx.Position]bool{{File: "café.py", Line: 8}: true}); !maps.Equal(module.MaskedLoads, want) {
		t.Errorf("the masked loads are %v", module.MaskedLoads)
	}
	for i, in := range module.Function("k").Body {
		if in.Opcode() == "mov" && (in.Operands[1].Kind == ptx.Register) != (i < 2) {
			t.Errorf("move %d takes %+v", i, in.Operands[1])
		}
	}
}

func TestAMaskedLoadWithNoLineIsRefused(t *testing.T) {
	const ir = "%a = tt.load %p, %m : tensor<128x!tt.ptr<i32>> loc(#loc)\n#loc = loc(unknown)\n"
	if _, err := parse("k.ptx", theirPTX, ir); err == nil {
		t.Error("its undefined elements would pass for zeros")
	}
}

func FuzzParse(f *testing.F) {
	f.Add(theirPTX, fourLoads)
	f.Fuzz(func(t *testing.T, text, ir string) {
		if module, err := parse("k.ptx", text, ir); (module == nil) == (err == nil) {
			t.Errorf("got %v and %v", module, err)
		}
	})
}
