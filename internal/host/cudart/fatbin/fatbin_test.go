package fatbin

import (
	"slices"
	"testing"

	"github.com/kspec-go/kspec/internal/ptx"
)

func TestBestIsTheNewestThatFits(t *testing.T) {
	var texts []string
	for _, target := range []string{"sm_75", "sm_90a", "sm_90", "sm_100a", "sm_80"} {
		texts = append(texts, ".target "+target)
	}
	for arch, want := range map[int]string{90: ".target sm_90a", 89: ".target sm_80", 70: ""} {
		if got := best(texts, arch); got != want {
			t.Errorf("got %q for sm_%d, want %q", got, arch, want)
		}
	}
}

const (
	caller = `.version 8.0
.target sm_90
.address_size 64
.extern .func far();
.extern .global .align 4 .u32 shared;
.global .align 1 .b8 $str[2] = {97, 0};
.weak .global .align 4 .u32 once = 1;
.extern .shared .align 16 .b8 dynamic[];
.visible .entry run()
{
.reg .b64 %rd<2>;
.loc 1 3 0
mov.u64 %rd0, $str;
mov.u64 %rd1, shared;
call.uni far, ();
}
.file 1 "caller.cu"
`
	callee = `.version 8.0
.target sm_90
.address_size 64
.visible .global .align 4 .u32 shared = 7;
.global .align 1 .b8 $str[3] = {98, 98, 0};
.weak .global .align 4 .u32 once = 1;
.extern .shared .align 16 .b8 dynamic[];
.visible .func far()
{
.reg .b64 %rd<1>;
.loc 1 9 0
mov.u64 %rd0, $str;
}
.file 1 "callee.cu"
`
)

func TestLinkSharesWhatIsVisibleAndNothingElse(t *testing.T) {
	module, err := ptx.Parse("linked", link([]string{caller, callee}))
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, v := range module.Variables {
		names = append(names, v.Name)
	}
	if want := []string{"$str$0", "once", "dynamic", "shared", "$str$1"}; !slices.Equal(names, want) {
		t.Errorf("the variables are %q, want %q", names, want)
	}
	for name, want := range map[string]struct {
		file string
		size int64
	}{"run": {"caller.cu", 2}, "far": {"callee.cu", 3}} {
		first := &module.Function(name).Body[0]
		if file, _ := module.Position(first); file != want.file || first.Operands[1].Var.Size != want.size {
			t.Errorf("%s is in %s and uses %+v, want %+v", name, file, first.Operands[1].Var, want)
		}
	}
}

func FuzzLink(f *testing.F) {
	f.Add(caller, callee)
	f.Fuzz(func(t *testing.T, first, second string) {
		// Renaming adds two bytes to a name, and five to a file's number.
		if linked := link([]string{first, second}); len(linked) > 3*(len(first)+len(second))+2 {
			t.Errorf("%d and %d bytes became %d", len(first), len(second), len(linked))
		}
	})
}
