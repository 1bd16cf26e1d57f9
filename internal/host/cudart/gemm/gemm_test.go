package gemm

import (
	"math/rand/v2"
	"testing"
)

type bytes []byte

func (b bytes) Read(address uint64, size int64) ([]byte, error) { return b[address:][:size], nil }

func (b bytes) Write(address uint64, data []byte) error {
	copy(b[address:], data)
	return nil
}

func (m Matrix) at(memory bytes, row, column int64) float64 {
	if m.Transposed {
		row, column = column, row
	}
	return m.Type.Decode(memory[m.column(column)+uint64(row*m.Type.Size()):])
}

// The sizes pass those of the pieces that Compute works in. Small whole numbers keep every sum exact.
func TestComputeEqualsTheDefinition(t *testing.T) {
	const most = 80
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		of := []Type{Float16, Float32, Float64, Int32}[random.IntN(4)]
		values := make([]float64, 3*most*most)
		for i := range values {
			values[i] = float64(random.IntN(5) - 2)
		}
		before, after := bytes(of.encode(values)), bytes(of.encode(values))
		matrix := func(index int64, transposed bool) Matrix {
			return Matrix{uint64(index * most * most * of.Size()), of, most, transposed}
		}
		p := Product{
			M: random.Int64N(most), N: random.Int64N(most), K: random.Int64N(most),
			Alpha: float64(random.IntN(3)), Beta: float64(random.IntN(3)),
			A: matrix(0, random.IntN(2) == 0), B: matrix(1, random.IntN(2) == 0), C: matrix(2, false),
		}
		if err := p.Compute(t.Context(), after); err != nil {
			t.Fatal(err)
		}
		for index := range int64(most * most) {
			row, column := index%most, index/most
			want := p.C.at(before, row, column)
			if row < p.M && column < p.N {
				want *= p.Beta
				for k := range p.K {
					want += p.Alpha * p.A.at(before, row, k) * p.B.at(before, k, column)
				}
			}
			if got := p.C.at(after, row, column); got != want {
				t.Fatalf("%+v: C[%d,%d] is %v, want %v", p, row, column, got, want)
			}
		}
	}
}
