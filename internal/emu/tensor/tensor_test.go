package tensor

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// randomTiles has elements whose exponent fields lie within spread of centre, with some zeros.
func randomTiles(r *rand.Rand, count int, t *Type, centre, spread int) []Tile {
	tiles := make([]Tile, count)
	below := t.Bits - 1 - t.exponentBits
	for i := range tiles {
		for lane := range tiles[i] {
			for shift := 0; shift < 32; shift += t.Bits {
				field := min(max(centre+r.IntN(2*spread+1)-spread, 0), 1<<t.exponentBits-1)
				element := r.Uint32N(2)<<(t.Bits-1) | uint32(field)<<below | r.Uint32N(1<<below)
				if r.IntN(8) != 0 {
					tiles[i][lane] |= element << shift
				}
			}
		}
	}
	return tiles
}

var floatProducts = []Product{
	{A: F16, B: F16, Sum: F32}, {A: F16, B: F16, Sum: F16}, {A: BF16, B: BF16, Sum: F32}, {A: TF32, B: TF32, Sum: F32},
	{A: E4M3, B: E5M2, Sum: F32}, {A: E5M2, B: E4M3, Sum: F16},
}

func TestVectorsEqualThePortablePath(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, p := range floatProducts {
		for range 400 {
			p.Rows, p.Columns, p.Depth, p.Negate = 1+r.IntN(2), 1+r.IntN(2), 1+r.IntN(2), r.IntN(2) == 0
			aSize, bSize, sumSize := p.Sizes()
			aCentre, bCentre, spread := r.IntN(1<<p.A.exponentBits), r.IntN(1<<p.B.exponentBits), r.IntN(4)*r.IntN(4)
			a, b := randomTiles(r, aSize, p.A, aCentre, spread), randomTiles(r, bSize, p.B, bCentre, spread)
			got := randomTiles(r, sumSize, p.Sum, aCentre-p.A.bias()+bCentre-p.B.bias()+p.Sum.bias(), 3*spread)
			want := slices.Clone(got)
			new(Core).Multiply(&p, got, a, b)
			(&Core{Portable: true}).Multiply(&p, want, a, b)
			if !slices.Equal(got, want) {
				t.Fatalf("%s by %s into %s: %x, want %x", p.A.Name, p.B.Name, p.Sum.Name, got, want)
			}
		}
	}
}

func filled(count int, word uint32) []Tile {
	return slices.Repeat([]Tile{Tile(slices.Repeat([]uint32{word}, len(Tile{})))}, count)
}

// Sixteen of the largest products and the largest sum pass 2^31 units.
func TestTheLargestTermsDoNotOverflow(t *testing.T) {
	const almostTwo = 0x3fff_3fff
	p := Product{A: F16, B: F16, Sum: F32, Rows: 1, Columns: 1, Depth: 2}
	sums := filled(2, math.Float32bits(1.75))
	new(Core).Multiply(&p, sums, filled(2, almostTwo), filled(2, almostTwo))
	want := 16*(2-0x1p-10)*(2-0x1p-10) + 1.75
	if got := math.Float32frombits(sums[1][31]); float64(got) != want {
		t.Errorf("the sum is %v, want %v", got, want)
	}
}

func TestUndefinedBitsStayInTheirRowAndColumn(t *testing.T) {
	const row, column = 11, 5
	for _, c := range []struct {
		a, sum *Type
		other  uint32
		want   int
	}{
		{F16, F32, 0, 16 + 16 - 1}, {F16, F16, 0, 31}, {F64, F64, 0, 31}, {S8, S32, 0x01010101, 31},
		// Any integer times zero is zero.
		{S8, S32, 0, 0},
	} {
		p := Product{A: c.a, B: c.a, Sum: c.sum, Rows: 2, Columns: 2, Depth: 2}
		aSize, bSize, sumSize := p.Sizes()
		a, b := Operand{filled(aSize, c.other), filled(aSize, 0)}, Operand{filled(bSize, c.other), filled(bSize, 0)}
		a.Undefined[row/Lines*c.a.words()][row%Lines*lineWords] = 1
		b.Undefined[0][column*lineWords+1] = 1
		sums, count := filled(sumSize, 0), 0
		p.SpreadUndefined(sums, a, b)
		p.eachSum(func(i, j, tile, lane int) {
			undefined := sums[tile*c.sum.Bits/32][lane]>>(tile%2*16)&1 != 0
			if undefined {
				count++
			}
			if undefined && i != row && j != column {
				t.Errorf("%s: the sum (%d, %d) is undefined", c.a.Name, i, j)
			}
		})
		if count != c.want {
			t.Errorf("%s into %s: %d sums are undefined, want %d", c.a.Name, c.sum.Name, count, c.want)
		}
	}
}

func BenchmarkMultiply(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, portable := range []bool{false, true} {
		b.Run(fmt.Sprint("portable=", portable), func(b *testing.B) {
			p, core := Product{A: F16, B: F16, Sum: F32, Rows: 2, Columns: 1, Depth: 2}, Core{Portable: portable}
			x, y, sums := randomTiles(r, 4, F16, 15, 2), randomTiles(r, 2, F16, 15, 2), filled(4, 0)
			for b.Loop() {
				core.Multiply(&p, sums, x, y)
			}
		})
	}
}
