// Package gemm computes cuBLAS's matrix products on the host. It sums in float64, and rounds once.
package gemm

import (
	"context"
	"encoding/binary"
	"math"

	"gonum.org/v1/gonum/floats"

	narrow "github.com/kspec-go/kspec/internal/numeric/floats"
	"github.com/kspec-go/kspec/internal/numeric/parallel"
)

// Memory is the device's.
type Memory interface {
	Read(address uint64, size int64) ([]byte, error)
	Write(address uint64, data []byte) error
}

// Type is a cudaDataType.
type Type uint32

// The types that are served.
const (
	Float32  Type = 0
	Float64  Type = 1
	Float16  Type = 2
	Int8     Type = 3
	Int32    Type = 10
	BFloat16 Type = 14
)

// Size is in bytes. It is 0 for a type that is not served.
func (t Type) Size() int64 {
	return sizes[t]
}

var sizes = map[Type]int64{Float32: 4, Float64: 8, Float16: 2, Int8: 1, Int32: 4, BFloat16: 2}

// Decode returns the value of the first element.
func (t Type) Decode(data []byte) float64 {
	switch t {
	case Float32:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(data)))
	case Float64:
		return math.Float64frombits(binary.LittleEndian.Uint64(data))
	case Float16:
		return float64(narrow.HalfValues()[binary.LittleEndian.Uint16(data)])
	case BFloat16:
		return narrow.BFloatValue(binary.LittleEndian.Uint16(data))
	case Int8:
		return float64(int8(data[0]))
	}
	return float64(int32(binary.LittleEndian.Uint32(data)))
}

func (t Type) encode(values []float64) []byte {
	data := make([]byte, int64(len(values))*t.Size())
	switch t {
	case Float16:
		narrow.EncodeHalves(data, values)
	case BFloat16:
		narrow.EncodeBFloats(data, values)
	case Float64:
		_, _ = binary.Encode(data, binary.LittleEndian, values) // It has the room.
	case Float32:
		for i, value := range values {
			binary.LittleEndian.PutUint32(data[4*i:], math.Float32bits(float32(value)))
		}
	case Int32:
		for i, value := range values {
			binary.LittleEndian.PutUint32(data[4*i:], uint32(int64(value)))
		}
	}
	return data
}

// Matrix is stored column by column, Leading elements apart.
type Matrix struct {
	Address    uint64
	Type       Type
	Leading    int64
	Transposed bool
}

func (m Matrix) column(index int64) uint64 { return m.Address + uint64(index*m.Leading*m.Type.Size()) }

// byRows returns the matrix, which has those extents once it is transposed as it asks, row after row.
func (m Matrix) byRows(memory Memory, rows, columns int64) ([]float64, error) {
	height, width, down, across := rows, columns, columns, int64(1)
	if m.Transposed {
		height, width, down, across = columns, rows, 1, columns
	}
	size := m.Type.Size()
	// Wrong extents must fail here, before they take memory.
	if _, err := memory.Read(m.column(width-1), height*size); err != nil {
		return nil, err
	}
	values := make([]float64, rows*columns)
	for j := range width {
		data, err := memory.Read(m.column(j), height*size)
		if err != nil {
			return nil, err
		}
		for i := range height {
			values[i*down+j*across] = m.Type.Decode(data[i*size:])
		}
	}
	return values, nil
}

func (m Matrix) flipped() Matrix {
	m.Transposed = !m.Transposed
	return m
}

// Product is C = Alpha A B + Beta C, where A is M by K and B is K by N. C is not transposed.
type Product struct {
	M, N, K     int64
	Alpha, Beta float64
	A, B, C     Matrix
}

// Compute reads no matrix whose factor is zero, as BLAS does not.
func (p Product) Compute(ctx context.Context, memory Memory) (err error) {
	if p.M == 0 || p.N == 0 {
		return nil
	}
	var a, b, c []float64
	if p.Alpha == 0 || p.K == 0 {
		p.K = 0
	} else if a, err = p.A.byRows(memory, p.M, p.K); err != nil {
		return err
	} else if b, err = p.B.flipped().byRows(memory, p.N, p.K); err != nil {
		return err
	}
	if p.Beta != 0 {
		if c, err = p.C.flipped().byRows(memory, p.N, p.M); err != nil {
			return err
		}
	}
	// Columns are done a few at a time, which stay in the cache while the rows of A pass.
	const columnsAtOnce, rowsAtOnce = 16, 64
	for first := int64(0); first < p.N && ctx.Err() == nil; first += columnsAtOnce {
		count := min(columnsAtOnce, p.N-first)
		result := make([]float64, count*p.M)
		if c != nil {
			floats.ScaleTo(result, p.Beta, c[first*p.M:][:len(result)])
		}
		parallel.Ranges(int(p.M), rowsAtOnce, func() func(start, end int) {
			return func(start, end int) {
				for i := int64(start); i < int64(end); i++ {
					for j := range count {
						result[j*p.M+i] += p.Alpha * floats.Dot(a[i*p.K:][:p.K], b[(first+j)*p.K:][:p.K])
					}
				}
			}
		})
		for j := range count {
			if err := memory.Write(p.C.column(first+j), p.C.Type.encode(result[j*p.M:][:p.M])); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}
