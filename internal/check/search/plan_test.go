package search

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/trial"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/launch"
	"github.com/kspec-go/kspec/internal/testenv"
)

// idle takes three pointers and does nothing. A plan needs no more of a kernel.
const idle = `.version 8.0
.target sm_80
.address_size 64
.visible .entry k(.param .u64 a, .param .u64 b, .param .u64 y) { ret; }
`

func newTestSearch(t *testing.T, file, text string, seed uint64, own ...fixtures.Operation) *Search {
	t.Helper()
	directives, err := directive.Parse(directive.Input{File: file, Text: text, Operations: own})
	if err != nil {
		t.Fatal(err)
	}
	source := launch.NewSource(file, text, directive.IsCompiled(file))
	subject := &trial.Subject{Directive: directives[0], Source: source, DType: fixtures.Float32, Constants: map[string]int64{}}
	r := trial.NewRunner(subject, emu.New(emu.Config{}))
	r.Seed = seed
	s, err := New(t.Context(), r, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func planOf(t *testing.T, keys string, seed uint64, own ...fixtures.Operation) *Search {
	t.Helper()
	return newTestSearch(t, "k.ptx", "// kspec: args=a,b,y block=64 dtypes=float32 "+keys+"\n"+idle, seed, own...)
}

func granted(s *Search, wishes []wish) (trials []trial.Trial) {
	for _, w := range wishes {
		if one, ok := s.admit(w); ok {
			trials = append(trials, one)
		}
	}
	return trials
}

// edge says how a size lies to its tile.
func edge(size, tile int) string {
	switch {
	case size <= tile:
		return "one"
	case size%tile == 0:
		return "whole"
	}
	return "ragged"
}

func TestEveryTripleOfTileEdgesRunsWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for seed := range uint64(12) {
		tileM, tileN := 8*(1+random.IntN(32)), 8*(1+random.IntN(32))
		s := planOf(t, fmt.Sprintf("op=matmul grid=[cdiv(n,%d),cdiv(m,%d)]", tileN, tileM), seed)
		met := map[[3]string]bool{}
		for _, one := range granted(s, s.planner.fewTiles()) {
			if one.Sample == 0 {
				met[[3]string{edge(one.Sizes[0], tileM), edge(one.Sizes[1], tileN), edge(one.Sizes[2], usualTile)}] = true
			}
		}
		if len(met) != 3*3*3 {
			t.Errorf("with tiles of %dx%d, only these run whole: %v", tileM, tileN, met)
		}
	}
}

var fiveSizes = fixtures.Operation{
	Name: "five", Inputs: []string{"a", "b"}, Outputs: []string{"y"}, Sizes: []string{"p", "q", "r", "s", "u"},
	DTypes: []fixtures.DType{fixtures.Float32}, Families: []fixtures.Family{fixtures.Normal},
	References: func([]*fixtures.Tensor, map[string]float64) []*fixtures.Reference { return nil },
}

func TestSizesFollowTheOneThatIsWanted(t *testing.T) {
	for _, c := range []struct {
		where string
		keep  int
		want  string
	}{
		{"p==q&&r==s&&r%128==0&&u==64", 1, "5x5x256x256x64"},
		{"p==q&&r==s&&s%128==0&&u==64", 2, "3x3x384x384x64"},
		{"s == u && (q==s)", 1, "3x5x300x5x5"},
		{"p%q==0&&r<=s&&p*q*r*s*u<1<<40", 2, "5x5x300x300x1"},
	} {
		z := planOf(t, "op=five grid=1 where=\""+c.where+"\"", 1, fiveSizes).planner.sizer
		if got := z.fit(fixtures.Shape{3, 5, 300, 200, 1}, c.keep); got.String() != c.want {
			t.Errorf("%s, keeping axis %d: got %v, want %s", c.where, c.keep, got, c.want)
		}
	}
}

func TestTriplesOfTileEdgesMeetAtRankFive(t *testing.T) {
	const rank, tile = 5, 4
	s := planOf(t, "op=five grid=cdiv(p,4)*cdiv(q,4)*cdiv(r,4)*cdiv(s,4)*cdiv(u,4)", 1, fiveSizes)
	// A part of the 243 combinations must do, since a budget may not reach them all.
	const enough = 100
	met, combinations := map[string]bool{}, s.planner.byCoverage(s.planner.combinations(fewSpans))
	for _, spans := range combinations[:min(len(combinations), enough)] {
		sizes := s.planner.sizesOf(spans)
		for a := range rank {
			for b := range a {
				for c := range b {
					met[fmt.Sprint(a, b, c, edge(sizes[a], tile), edge(sizes[b], tile), edge(sizes[c], tile))] = true
				}
			}
		}
	}
	if want := 10 * 3 * 3 * 3; len(met) != want {
		t.Errorf("%d of the %d triples meet", len(met), want)
	}
}

func TestEveryStagePlansOnlyWhatIsClaimed(t *testing.T) {
	for _, where := range []string{"m%64==0&&n%48==0&&k%8==0", "m==n&&n==k", "m*n<=5000&&k>n", "a.stride0%8==0&&b.stride0%8==0", "m==4096&&k<3"} {
		s := planOf(t, "op=matmul grid=cdiv(n,48)*cdiv(m,64) where="+where, 1)
		count := 0
		for _, stage := range stages {
			wishes := s.planner.wishes(t.Context(), stage)
			for _, one := range granted(s, wishes[:min(len(wishes), 20)]) {
				count++
				if !s.runner.Space.Claims(one) {
					t.Errorf("%s: the stage %q plans %v", where, stage.name, one)
				}
			}
		}
		if count < 50 {
			t.Errorf("%s: only %d trials are planned", where, count)
		}
	}
}

func TestEachTensorGoesPast32Bits(t *testing.T) {
	s := planOf(t, "op=matmul grid=[cdiv(n,64),cdiv(m,64)] where=m<=64*65535", 1)
	trials := granted(s, s.planner.huge())
	for _, tensor := range s.runner.Space.Op.Tensors() {
		if !slices.ContainsFunc(trials, func(one trial.Trial) bool { return s.runner.Space.Length(tensor, one.Sizes) > 1<<32 }) {
			t.Errorf("%s stays short in %v", tensor, trials)
		}
	}
}

func TestRoles(t *testing.T) {
	for keys, want := range map[string][]role{
		"op=matmul grid=[cdiv(n,32),cdiv(m,32)]": {tiled, tiled, reduced},
		"op=matmul_nt grid=m":                    {batch, tiled, reduced},
		"op=add grid=1":                          {tiled},
	} {
		tiles := planOf(t, keys, 1).planner.tiles
		for axis, role := range want {
			if got := tiles.roles[axis]; got != role {
				t.Errorf("%s: axis %d has the role %d, want %d", keys, axis, got, role)
			}
		}
	}
}

func TestTilesAreFoundInTheWorkOfAKernelThatLoops(t *testing.T) {
	testenv.Compiler(t)
	s := newTestSearch(t, "k.cu", `// kspec: op=matmul args=a,b,y,m,n,k grid=1 block=[24,1] dtypes=float32
__global__ void mm(const float* a, const float* b, float* y, int m, int n, int k) {
  for (int top = 0; top < m; top += 12)
    for (int left = 0; left < n; left += 24)
      for (int row = top; row < top + 12; row++) {
        float sum = 0;
        int col = left + threadIdx.x;
        for (int first = 0; first < k; first += 20)
          for (int i = first; i < first + 20; i++)
            sum += a[min(row, m - 1) * k + min(i, k - 1)] * b[min(i, k - 1) * n + min(col, n - 1)] * (i < k);
        if (row < m && col < n) y[row * n + col] = sum;
      }
}`, 1)
	s.runWishes(t.Context(), "tiles", s.planner.wishes(t.Context(), stage{each: (*planner).tileProbes, roles: anyRole}), anyCost)
	for axis, want := range []int{12, 24, 20} {
		if got := s.planner.tiles.of(axis); got != want || s.over() {
			t.Errorf("axis %d has the tile %d, want %d; failure: %v", axis, got, want, s.Log.Failure)
		}
	}
}

func TestWidthsThatAreCutShortLeaveNoWideGap(t *testing.T) {
	for seed := range uint64(20) {
		widths := make([]int, 800)
		for i := range widths {
			widths[i] = i
		}
		ordered := evenly(rand.New(rand.NewPCG(seed, 0)), widths)
		if !slices.Equal(slices.Sorted(slices.Values(ordered)), widths) {
			t.Fatalf("seed %d: not every width comes once", seed)
		}
		for _, count := range []int{10, 45, 200} {
			first := slices.Sorted(slices.Values(ordered[:count]))
			for i, width := range first[1:] {
				if gap := width - first[i]; gap > 2*len(widths)/count+1 {
					t.Errorf("seed %d: the first %d widths leave a gap of %d", seed, count, gap)
				}
			}
		}
	}
}

func TestAWidthThatTheKernelMentionsRunsWhole(t *testing.T) {
	s := planOf(t, "op=add grid=cdiv(n,64) where=n<=500000", 1)
	whole := map[int]bool{}
	for _, one := range granted(s, s.planner.landmarkSizes(0)) {
		whole[one.Sizes[0]] = one.Sample == 0
	}
	if isWhole, tried := whole[1<<18+1]; isWhole || !tried || !whole[1<<12+1] || !whole[500000] {
		t.Errorf("want a large power of two as a sample, and a small one and the claim's end whole, but got %v", whole)
	}
}

func TestALongBatchRunsWhole(t *testing.T) {
	s := newTestSearch(t, "k.ptx", "// kspec: op=softmax args=x,x,y grid=rows block=128 dtypes=float32\n"+idle, 1)
	trials := granted(s, s.planner.tallBatch(0))
	if len(trials) != 1 || trials[0].Sample > 0 || trials[0].Sizes[0] <= 1024 || trials[0].Sizes[1] <= 64 {
		t.Errorf("want every block of more than 1024 rows that are wider than two warps, but got %v", trials)
	}
}
