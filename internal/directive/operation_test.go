package directive_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/directive"
)

func fitted(keys string, own ...fixtures.Operation) (*directive.Directive, error) {
	all, err := directive.Parse(directive.Input{File: "k.cu", Text: "// kspec: grid=1 block=1 dtypes=float32 " + keys, Operations: own})
	if err != nil {
		return nil, err
	}
	return all[0], nil
}

func TestAnOperationIsFittedToItsKernel(t *testing.T) {
	for keys, want := range map[string]string{
		"op=layernorm args=y,rstd:T,x,weight : fp16,cols":     "layernorm [x weight:float16] [y rstd] [rows cols] map[eps:1e-05]",
		"op=layernorm args=y,mean,x eps=1e-6":                 "layernorm [x] [y mean:float32] [rows cols] map[eps:1e-06]",
		"op=softmax args=x,y,rows>1?rows:cols":                "softmax [x] [y] [rows cols] map[]",
		"op=softmax args={x,mask:bool},y":                     "scaled_softmax [x mask:bool] [y] [rows cols] map[scale:1]",
		"op=softmax args=x,y,scale":                           "scaled_softmax [x] [y] [rows cols] map[scale:0.3]",
		"op=softmax args=x,y,y.stride0 inplace=x":             "softmax [x] [x] [rows cols] map[]",
		"op=GELU-TANH args=y,x,n":                             "gelu_tanh [x] [y] [n] map[]",
		"op=matmul args=a,b,c,alpha,beta inplace=c":           "matmul [a b c] [c] [m n k] map[alpha:0.3 beta:0.7 tf32:0]",
		`ref="out = s * a" s=2 args=a,out:torch.int8,cols`:    "out = s * a [a] [out:int8] [rows cols] map[s:2]",
		"ref=x[:cols]*x[cols:] args=x,y,x.stride0":            "x[:cols]*x[cols:] [x] [y] [rows cols] map[]",
		`ref='a >= b ? a : y' args=a,b,y,n where=n>1 tol=0,0`: "a >= b ? a : y [a b y] [y] [n] map[]",
	} {
		d, err := fitted(keys)
		if err != nil {
			t.Errorf("%s: %v", keys, err)
			continue
		}
		typed := func(names []string) (all []string) {
			for _, name := range names {
				if dtype := d.Op.Operands[name].DType; dtype != 0 {
					name += ":" + dtype.String()
				}
				all = append(all, name)
			}
			return all
		}
		if got := fmt.Sprint(d.Op.Name, " ", typed(d.Op.Inputs), typed(d.Op.Outputs), d.Op.Sizes, d.Scalars); got != want {
			t.Errorf("%s gives %s, want %s", keys, got, want)
		}
	}
}

func TestAnOperationThatCannotBeFittedIsRefused(t *testing.T) {
	misspelt, _ := fixtures.ParseOperation("relu")
	misspelt.Name, misspelt.Operands = "misspelt", map[string]fixtures.Operand{"a": {Indexes: "m"}}
	for keys, want := range map[string]string{
		"op=relu ref=a args=a,y":                 "give only one",
		"ref=a+ args=a,y":                        "k.cu:1: ref: bad formula",
		"ref=a*b args=a,y":                       "needs the tensor b",
		"ref=a/cols args=a,y":                    "cols cannot stand in a formula",
		"ref=y[row] args=y":                      "takes no subscript",
		"ref=a args=a,y alpha=1":                 `unknown key "alpha"`,
		"op=relu args=a:int7,y":                  `args: unknown dtype "int7"`,
		"op=relu args=a:int8,a:half,y":           "two dtypes",
		"op=transpose args=x inplace=x":          "another shape",
		"op=relu args=a inplace=y":               `inplace: unknown input "y"`,
		"op=add args=a,b inplace=a,b":            "the outputs are y",
		"op=rmsnorm args=x,y,weight.stride0":     "unknown name",
		"op=relu args=a,y acc=int8":              `acc: unknown accumulator "int8"`,
		"outputs=y args=a,y acc=half":            "acc goes with op or ref",
		"op=bare args=y":                         "needs Outputs, Sizes",
		"op=misspelt args=a,y":                   `unknown size "m"`,
		"op=layernorm args=x,mean,rstd,rows,eps": "needs the tensor y",
	} {
		if _, err := fitted(keys, fixtures.Operation{Name: "bare"}, misspelt); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}
