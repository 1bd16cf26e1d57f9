package directive

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
)

const (
	launchKeys = "args=x,target,loss,cols,scale grid=rows block=128 scale=0.5 dtypes=float32"
	shapes     = "x[rows,cols] target[rows]:int32<cols"
	steps      = "z[r,c] = scale * x[r,c] loss[r] = logsumexp(c, z[r,c]) - z[r,target[r]]"
)

func operation(d *Directive) string {
	return strings.ReplaceAll(fmt.Sprint(d.Op.Sizes, d.Op.Inputs, d.Op.Outputs, d.Scalars, d.definition.Text), " ", "")
}

func TestStatementsMayBeLaidOutFreely(t *testing.T) {
	whole := launchKeys + " " + shapes + " " + steps
	want := operation(one(t, "// kspec: "+whole+kernel))
	if !strings.HasPrefix(want, "[rowscols][xtarget][loss]") {
		t.Fatal(want)
	}
	lines := strings.NewReplacer(" x[rows", "\n//  x[rows", " z[r,c] =", " // shapes\n//\tz[r,c] =", " loss[r]", "\n// loss[r]").Replace(whole)
	for reason, text := range map[string]string{
		"on lines":            "// kspec: " + lines + "\n// The loss of x[r] is small.\n// y[i] = prose",
		"CRLF":                "// kspec: " + strings.ReplaceAll(lines, "\n", "\r\n"),
		"block comment":       "/* kspec: " + strings.NewReplacer("// shapes", "", "\n//", "\n *", " * x", "\n *   * x").Replace(lines) + "\n */",
		"operators start":     "// kspec: " + strings.NewReplacer(" * x", "\n// * x", " - z", "\n// - z").Replace(lines),
		"operators end":       "// kspec: " + strings.NewReplacer(" * x", " *\n// x", "(c, ", "(c,\n// ", " - z", " -\n// z").Replace(lines),
		"separators":          "// kspec: " + strings.NewReplacer("] target", "], target", " loss[r]", "; loss[r]").Replace(whole) + ";",
		"spaces":              "// kspec: " + strings.NewReplacer("[rows,cols]", " [rows, cols]", ":int32<cols", " : int32 < cols").Replace(lines),
		"keys last":           "// kspec: " + shapes + "\n// " + steps + "\n// " + launchKeys,
		"prose after a break": "// kspec: " + lines + "\n//\n// loss[r] = what it costs",
	} {
		if got := operation(one(t, text+kernel)); got != want {
			t.Errorf("%s: got %s, want %s", reason, got, want)
		}
	}
	if got := operation(one(t, kernel, launchKeys, shapes, steps)); got != want {
		t.Errorf("--set gives %s", got)
	}
	if got := operation(one(t, "// kspec: "+strings.Replace(whole, "scale * x", "2 * x", 1)+kernel, "z[r,c]=scale*x[r,c]")); got != want {
		t.Errorf("a step that --set replaces gives %s", got)
	}
}

func TestAnOperationMayBeExplainedInBrackets(t *testing.T) {
	for _, keys := range []string{"op=add", `ref="a+b"`} {
		d := one(t, "// kspec: "+keys+" args=a,b,y,n grid=n block=1\n// y[i] = a[i] + b[i]\n// a[n]"+kernel)
		if d.definition != nil {
			t.Errorf("%s: prose was read as %q", keys, d.definition.Text)
		}
	}
}

func TestMistakesInStatementsNameTheLineAndTheRemedy(t *testing.T) {
	text := "// kspec: " + launchKeys + "\n// x[rows,cols]\n// target[rows]:int32<cols\n// " + strings.Replace(steps, " loss", "\n// loss", 1)
	for _, c := range [][4]string{
		{"int32", "int33", "3", "int32"},
		{"loss[r] =", "loss[r]:int32<cols =", "5", "a range says which values kspec draws"},
		{"<cols", "<?", "3", "fill in each ?"},
		{"x[rows,cols]", "x[rows,?]", "2", "fill in each ?"},
		{"* x[r,c]", "* x[r]", "4", "z[r,c] = scale * x[r]"},
		{"logsumexp", "logsumxp", "5", "logsumexp"},
		{"x[rows,cols]", "x[rows,cols", "1", "lacks a closing ]"},
		{"x[rows,cols]", "x[rows,cols] x[rows]", "1", "declared twice"},
		{"loss[r] =", "z[r] =", "1", "two steps assign z"},
		{"loss,cols", "loss,col", "1", "did you mean cols?"},
		{"grid=", "cols=4 grid=", "1", "where=cols==4"},
		{"<cols", "<colz", "3", "colz appears nowhere else, so the kernel cannot know it; did you mean cols?"},
		{"x[rows,cols]", "x[rows,cols+PAD]", "2", "as in PAD=128"},
		{"x[rows,cols]", "x[rows,cols] w[cols]", "2", "nothing uses w"},
		{"loss[r] =", "lose[r] = z[r,0]\n// loss[r] =", "5", "nothing uses lose"},
		{"x[rows,cols]", "x[rows,cols/0]", "2", "no elements"},
		{"args=x,", "args=x[n],", "1", "only the tensors' names"},
		{"grid=", "eps=4.0 grid=", "1", `unknown key "eps"`},
		{"grid=", "x[n] op=softmax grid=", "1", "x"},
		{"grid=", "ref=model.py:f grid=", "1", "give only one"},
	} {
		_, err := parse(strings.Replace(text, c[0], c[1], 1) + kernel)
		if err == nil || !strings.HasPrefix(err.Error(), "k.cu:"+c[2]+": ") || !strings.Contains(err.Error(), c[3]) {
			t.Errorf("%s: got %v, want line %s and %q", c[1], err, c[2], c[3])
		}
	}
	for set, want := range map[string]string{
		shapes + " loss[rows]":                "outputs is missing",
		shapes + " loss[rows] outputs=los":    "los",
		"x[4] target[4] loss[4] outputs=loss": "no size",
		"ref=model.py:f":                      "declare them",
		"outputs=loss":                        "declare them",
		shapes + " ref=2*x":                   "as a step",
		shapes + " op=softmax":                "shapes of its own",
	} {
		if _, err := parse(kernel, launchKeys, set); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", set, err, want)
		}
	}
}

func TestLengthsFollowTheCase(t *testing.T) {
	d := one(t, kernel, "args=x,part:float64,n grid=1 block=1 x[n] part[min(cdiv(n,SPAN),sms)] outputs=part SPAN=2*TILE TILE=1<<2,16")
	for tile, want := range map[int64]int{4: 40, 16: 32} {
		bound, err := d.For(map[string]int64{"TILE": tile, "sms": 40})
		if err != nil {
			t.Fatal(err)
		}
		if got := bound.Op.ShapeOf("part", fixtures.Shape{1000}); got[0] != want || bound.Op.Operands["part"].DType != fixtures.Float64 {
			t.Errorf("with TILE=%d, part is %v %v", tile, bound.Op.Operands["part"].DType, got)
		}
	}
}

func TestAStepNeedsNoBrackets(t *testing.T) {
	d := one(t, kernel, "args=x,total,n,k grid=1 block=1 k=2,3,-1 x[n] half = k/2 total += half*sum(i,x[i])")
	if !slices.Equal(d.Op.Inputs, []string{"x", "total"}) || fmt.Sprint(d.Scalars, d.Op.OtherValues) != "map[k:2] map[k:[3 -1]]" {
		t.Errorf("got %v, %v and %v", d.Op.Inputs, d.Scalars, d.Op.OtherValues)
	}
}

func TestAStepMayHaveADType(t *testing.T) {
	for text, want := range map[string]string{
		"x[n] y[i]:float16=x[i]":                                 "float16",
		"x[n] y[i] : float16 = x[i]":                             "float16",
		"x[n]\n// y[i]:int8 = x[i]>0 ? x[i] : 0":                 "int8",
		"x[n] y:float64 = sum(i, x[i])":                          "float64",
		"x[i<n]:int32 := i w[n]:1<=int32<=n y[i]:int8=x[i]+w[i]": "int8",
	} {
		d := one(t, "// kspec: args=x,y,n grid=n block=1 dtypes=float32\n// "+text+kernel)
		if got := d.Op.Operands["y"].DType.String(); got != want || d.Op.References == nil {
			t.Errorf("%s: y is %s", text, got)
		}
	}
}
