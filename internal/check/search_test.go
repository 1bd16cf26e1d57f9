package check_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/run/baseline"
)

// matmul has tiles of 32x32, and a statement that may spoil sum before it is stored at row and col.
func matmul(keys, statement string) string {
	return `// kspec: op=matmul args=a,b,c,y,m,n,k,alpha,beta grid=[cdiv(n,32),cdiv(m,32)] block=32 dtypes=float32 ` + keys + `
__global__ void mm(const float* a, const float* b, const float* c, float* y, int m, int n, int k, float alpha, float beta) {
  const size_t col = blockIdx.x * 32 + threadIdx.x;
  for (size_t row = blockIdx.y * 32; row < min(m, (blockIdx.y + 1) * 32) && col < n; row++) {
    float sum = 0;
    for (size_t i = 0; i < k; i++) sum += a[row * k + i] * b[i * n + col];
    ` + statement + `
    y[row * n + col] = alpha * sum + (beta == 0 ? 0 : beta * c[row * n + col]);
  }
}`
}

func TestFaultsThatNeedSeveralSizesOrAScalar(t *testing.T) {
	for _, c := range []struct{ reason, statement, trigger string }{
		{"past the first tile of all three", "if (row >= 32 && col >= 32 && k > 32) sum = 0;", "33x33x33"},
		{"in the last of many tiles of both", "if (blockIdx.x > 7 && blockIdx.y > 7) sum = 0;", "257x257x1"},
		{"in the last of several groups of tiles", "if (blockIdx.x > 0 && blockIdx.y >= 24) sum = 0;", "769x33x1"},
		{"past two thresholds", "if (m > 700 && n > 500) sum = 0;", "701x501x1"},
		{"a scalar of 0 in an edge tile", "if (beta == 0 && row >= 32 && col >= 32) sum = 0;", "33x33x1 randn contiguous beta=0"},
		{"a scalar of 1", "if (alpha == 1) sum = 0;", "1x1x1 randn contiguous alpha=1"},
		{"a scalar below zero", "alpha = fabsf(alpha);", "1x1x1 randn contiguous alpha=-1.5"},
	} {
		t.Run(c.reason, func(t *testing.T) {
			r := run(t, matmul("where=m<=1100&&n<=1100&&k<=64", c.statement), check.Options{})
			if r.Status != result.Fail || !strings.Contains(r.Findings[0].Trigger.String(), c.trigger) {
				t.Errorf("want a failure at %s, but got %s: %v", c.trigger, r.Status, r.Findings)
			}
		})
	}
}

func TestASampleChecksItsShareAndSaysThatItIsOne(t *testing.T) {
	huge := check.Options{Shapes: []fixtures.Shape{{1 << 16, 1 << 14, 1}}, Inputs: []fixtures.Family{fixtures.Normal}, Set: []string{"alpha=2", "beta=3"}}
	r := run(t, matmul("", ""), huge)
	if expect(t, r, result.Pass); !slices.Equal(r.Search.Sampled, []string{"65536x16384x1"}) {
		t.Errorf("the sampled shapes are %v", r.Search.Sampled)
	}
	expect(t, run(t, matmul("", "if (row % 32 == 31) break;"), huge), result.Fail, "unwritten-output", "more than 992 elements of y")

	huge.Shapes = []fixtures.Shape{{300, 300, 300}}
	if r := run(t, matmul("", ""), huge); r.Search.Sampled != nil {
		t.Errorf("%v was sampled", r.Search.Sampled)
	}
}

func TestASampleDoesNotBlameUnevenSharesOrBytesLikeItsPoison(t *testing.T) {
	const source = `// kspec: ref="y=x" args=x:int8,y:int8,n grid=100003 block=64 dtypes=float32
__global__ void copy(const signed char* x, signed char* y, long long n) {
  for (long long i = n * blockIdx.x / gridDim.x + threadIdx.x; i < n * (blockIdx.x + 1) / gridDim.x; i += 64) y[i] = x[i];
}`
	options := check.Options{Shapes: []fixtures.Shape{{100003*10000 + 7}}, Inputs: []fixtures.Family{fixtures.Normal}}
	expect(t, run(t, source, options), result.Pass, "a sample of blocks")
}

func TestASampleTellsIdleBlocksFromAnIndexThatWraps(t *testing.T) {
	const transpose = `// kspec: op=transpose args=x,y,rows,cols grid=[cdiv(max(rows,cols),4),cdiv(max(rows,cols),4)] block=[16,16] dtypes=float32
__global__ void k(const float* x, float* y, size_t rows, size_t cols) {
  size_t c = blockIdx.x * 16 + threadIdx.x, r = blockIdx.y * 16 + threadIdx.y;
  if (r < rows && c < cols) y[c * rows + r] = x[r * cols + c];
}`
	const copying = `// kspec: ref="y=x" args=x,y,n grid=cdiv(n,16) block=256 dtypes=float32
__global__ void k(const float* x, float* y, size_t n) { INDEX i = blockIdx.x * (INDEX)256 + threadIdx.x; if (i < n) y[i] = x[i]; }`
	at := func(define string, sizes ...int) check.Options {
		return check.Options{Shapes: []fixtures.Shape{sizes}, Inputs: []fixtures.Family{fixtures.Normal}, Defines: strings.Fields(define)}
	}
	expect(t, run(t, transpose, at("", 5000, 200000)), result.Pass, "a sample of blocks")
	expect(t, run(t, copying, at("INDEX=size_t", 1<<32)), result.Pass, "a sample of blocks")
	expect(t, run(t, copying, at("INDEX=int", 1<<32)), result.Fail, "index-overflow", "nothing is written to the last")
}

var offeredKey = regexp.MustCompile(`(?:where|inputs)=\S+`)

func TestAnExtremeFaultOffersTheKeyThatExcludesIt(t *testing.T) {
	const kernel = `// kspec: op=add args=a,b,y,n grid=%s block=1024 dtypes=float32 where=n%%1024==0
__global__ void add(const float* a, const float* b, float* y, long long n) { %s i = %s * 1024 + threadIdx.x; %s; }`
	for _, c := range []struct {
		reason, source string
		kind           result.Kind
		key            string
	}{
		{"an index of 32 bits", fmt.Sprintf(kernel, "n/1024", "int", "blockIdx.x", sum), result.IndexOverflow, "where=n<2147483648&&n%1024==0"},
		{"a grid too tall", fmt.Sprintf(kernel, "[1,n/1024]", "int", "blockIdx.y", sum), result.BadLaunch, "where=n<67108864&&n%1024==0"},
		{"both", strings.Replace(fmt.Sprintf(kernel, "[1024,cdiv(n,1<<20)]", "int", "(blockIdx.y * 1024 + blockIdx.x)", "if (i < n) "+sum), "block=", "shared=n>>14 block=", 1),
			result.BadLaunch, "where=n<3808444416&&n<2147483648&&n%1024==0"},
		{"large values", add("", "y[i] = fminf(a[i], 1e3f) + b[i];"), result.Mismatch, "inputs=-large"},
	} {
		t.Run(c.reason, func(t *testing.T) {
			r := run(t, c.source, check.Options{})
			if r.Status != result.Fail || r.Findings[0].Kind != c.kind {
				t.Fatalf("got %s: %v", r.Status, r.Findings)
			}
			f := r.Findings[0]
			f.Source = ""
			if key := offeredKey.FindString(f.String()); key != c.key {
				t.Fatalf("it offers %q: %v", key, f)
			}
			expect(t, run(t, c.source, check.Options{Set: []string{c.key}}), result.Pass)
		})
	}
}

func TestAStrideOverflowsThoughTheLengthHasOnly32Bits(t *testing.T) {
	const source = `// kspec: ref="y=x" args=x,x.stride0,y,n grid=cdiv(n,64) block=64 dtypes=float32 inputs=randn
__global__ void copy(const float* x, int stride, float* y, int n) { int i = blockIdx.x * 64 + threadIdx.x; if (i < n) y[i] = x[i * stride]; }`
	expect(t, run(t, source, check.Options{}), result.Fail, "index-overflow", "where=n<2147483648")
	expect(t, run(t, source, check.Options{Set: []string{"where=n<2147483648"}}), result.Pass)
}

func TestAnOrdinaryFaultComesBeforeAnExtremeOne(t *testing.T) {
	r := run(t, add("", "y[i] = fminf(a[i], 1e3f) + b[i] * (n != 587);"), check.Options{})
	if r.Status != result.Fail || r.Findings[0].Trigger.String() != "float32 587 randn contiguous" {
		t.Errorf("got %s: %v", r.Status, r.Findings)
	}
}

func TestWorkThatJumpsIsNoPass(t *testing.T) {
	options := check.Options{Set: []string{"where=n<30000"}}
	endless := "if (n > 20000 && i == 0) for (volatile size_t j = 1; j != 2ull * n; j = j + 2) {}"
	expect(t, run(t, add("", sum+endless), options), result.Error, "at 20001 ", "may never end", "shape 20000 takes")
	// The work of this one only grows with the square of n.
	slow := "if (i == 0) for (volatile size_t j = 0; j < (size_t)n * n / 64; j = j + 1) {}"
	expect(t, run(t, add("inputs=randn", sum+slow), options), result.Pass, "take too long")
}

func TestAnOldKernelMustStandForTheReference(t *testing.T) {
	old := filepath.Join(t.TempDir(), "old.cu")
	against := func(text, source string, set ...string) result.Case {
		if err := os.WriteFile(old, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		return run(t, source, check.Options{Against: old, Set: set})
	}
	_, halfDone, _ := strings.Cut(add("", "if (i % 2) "+sum), "\n")
	expect(t, against(halfDone, add("", sum)), result.Error, "cannot stand for the reference", "unwritten-output")
	expect(t, against(add("", sum), add("", sum), "where=n>600&&n<700"), result.Error, "nothing was compared with")
	expect(t, against(add("", "if (n != 7) "+sum), add("", sum)), result.Pass, "the old kernel's results in")
	// Samples of large tensors are judged by the reference, which the old kernel is as far from.
	inexact := strings.Replace(add("inputs=randn", "y[i] = a[i] + b[i] + 1e-3f;"), "n<=600", "n<100000000", 1)
	expect(t, against(inexact, inexact), result.Pass, "a sample of blocks")
	expect(t, against(inexact, strings.Replace(inexact, "a[i] +", "a[i & 0xffffff] +", 1)), result.Fail, "mismatch")
}

func TestASearchGoesOnPastKnownFaults(t *testing.T) {
	const race = "__shared__ volatile int s; s = i;\n"
	for _, c := range []struct {
		reason, before, after string
		status                result.Status
		part                  string
	}{
		{"the same code", race + "y[i] = 0;", race + "y[i] = 0; // Later.", result.Pass, "known: mismatch"},
		{"an edit", race + sum, race + "y[i] = b[i] + a[i];", result.Pass, "known: "},
		{"wrong values behind a race", race + sum, race + "y[i] = a[i] - b[i];", result.Fail, "mismatch"},
		{"a fault at other sizes", "y[i] = n == 1 ? 0 : a[i] + b[i];", "y[i] = n == 1 ? 0 : a[i + (n == 99)] + b[i];", result.Fail, "out-of-bounds"},
		{"a mismatch that has spread from the smallest size", "y[i] = n == 1 ? 0 : a[i] + b[i];", "y[i] = 0;", result.Fail, "mismatch"},
		{"a mismatch that has stayed", "y[i] = n < 3 ? 0 : a[i] + b[i];", "y[i] = n < 3 ? 0 : b[i] + a[i];", result.Pass, "known: mismatch"},
		{"a mismatch that has spread", "y[i] = n > 500 ? 0 : a[i] + b[i];", "y[i] = 0;", result.Fail, "mismatch"},
	} {
		t.Run(c.reason, func(t *testing.T) {
			known := baseline.Of(&result.Report{Cases: []result.Case{run(t, add("", c.before), check.Options{})}})
			expect(t, run(t, add("", c.after), check.Options{Known: known.Knows}), c.status, c.part)
		})
	}
}

func TestAnyEditOfTheLaunchOrOfAnotherVariantIsAChange(t *testing.T) {
	before := add("B=pow2ceil(n)", "if (n == 1) y[1] = 0;\nif (B > 64) { /* here */ } "+sum)
	known := check.Options{Known: baseline.Of(&result.Report{Cases: []result.Case{run(t, before, check.Options{})}}).Knows}
	expect(t, run(t, strings.Replace(before, "grid=cdiv(n,64)", "grid=1", 1), known), result.Fail, "unwritten-output")
	expect(t, run(t, strings.Replace(before, "/* here */", "return;", 1), known), result.Fail, "unwritten-output")
}

func TestTheLimitsAreThoseOfTheChosenArchitecture(t *testing.T) {
	source := add("shared=200000", sum)
	expect(t, run(t, source, check.Options{Arch: "sm_86"}), result.Fail, "bad-launch")
	expect(t, run(t, source, check.Options{Shapes: []fixtures.Shape{{5}}}), result.Pass)
}
