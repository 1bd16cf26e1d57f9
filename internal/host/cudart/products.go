package cudart

import (
	"encoding/binary"
	"slices"

	"github.com/kspec-go/kspec/internal/host/cudart/gemm"
	"github.com/kspec-go/kspec/internal/host/machine"
)

// shape is the first arguments of every GEMM.
type shape struct {
	Handle                 *blasHandle
	TransposeA, TransposeB uint32
	M, N, K                int32
	Alpha                  pointer
}

// operand is a matrix of each product of a batch.
type operand struct {
	Address uint64
	Type    gemm.Type
	Leading int32
	Stride  int64
}

// typed is the arguments for a matrix in the functions that end in Ex.
type typed struct {
	Address uint64
	Type    gemm.Type
	Leading int32
}

func (m typed) operand() operand { return operand{m.Address, m.Type, m.Leading, 0} }

func (m strided) operand(t gemm.Type, stride int64) operand {
	return operand{m.Address, t, m.Leading, stride}
}

// products is any of cuBLAS's GEMMs.
type products struct {
	shape
	a, b, c operand
	beta    pointer
	// scalar is the type of alpha and beta.
	scalar gemm.Type
	count  int32
	// isListed is true if the operands' addresses are those of lists of addresses.
	isListed bool
}

var productFunctions = map[string]any{
	"cublasSgemm": plainGEMM(gemm.Float32), "cublasDgemm": plainGEMM(gemm.Float64), "cublasHgemm": plainGEMM(gemm.Float16),
	"cublasSgemmBatched":        listedGEMM(gemm.Float32),
	"cublasDgemmBatched":        listedGEMM(gemm.Float64),
	"cublasHgemmBatched":        listedGEMM(gemm.Float16),
	"cublasSgemmStridedBatched": stridedGEMM(gemm.Float32),
	"cublasDgemmStridedBatched": stridedGEMM(gemm.Float64),
	"cublasHgemmStridedBatched": stridedGEMM(gemm.Float16),
	"cublasSgemv":               gemv(gemm.Float32), "cublasDgemv": gemv(gemm.Float64),
	"cublasSgemmEx": func(c *call, s shape, a, b typed, beta pointer, out typed) error {
		return products{s, a.operand(), b.operand(), out.operand(), beta, gemm.Float32, 1, false}.enqueue(c)
	},
	"cublasGemmEx": func(c *call, s shape, a, b typed, beta pointer, out typed, in computeType) error {
		return products{s, a.operand(), b.operand(), out.operand(), beta, in.scalar(), 1, false}.enqueue(c)
	},
	"cublasGemmBatchedEx": func(c *call, s shape, a, b typed, beta pointer, out typed, count int32, in computeType) error {
		return products{s, a.operand(), b.operand(), out.operand(), beta, in.scalar(), count, true}.enqueue(c)
	},
	"cublasGemmStridedBatchedEx": func(c *call, s shape, a, b operand, beta pointer, out operand, count int32, in computeType) error {
		return products{s, a, b, out, beta, in.scalar(), count, false}.enqueue(c)
	},
}

func plainGEMM(t gemm.Type) any {
	return func(c *call, s shape, a, b strided, beta pointer, out strided) error {
		return products{s, a.operand(t, 0), b.operand(t, 0), out.operand(t, 0), beta, t, 1, false}.enqueue(c)
	}
}

func listedGEMM(t gemm.Type) any {
	return func(c *call, s shape, a, b strided, beta pointer, out strided, count int32) error {
		return products{s, a.operand(t, 0), b.operand(t, 0), out.operand(t, 0), beta, t, count, true}.enqueue(c)
	}
}

func stridedGEMM(t gemm.Type) any {
	type batch struct {
		First  strided
		Stride int64
	}
	of := func(m batch) operand { return m.First.operand(t, m.Stride) }
	return func(c *call, s shape, a, b batch, beta pointer, out batch, count int32) error {
		return products{s, of(a), of(b), of(out), beta, t, count, false}.enqueue(c)
	}
}

// gemv takes each vector for a matrix of one row, whose columns lie its increment apart.
func gemv(t gemm.Type) any {
	return func(c *call, h *blasHandle, transpose uint32, m, n int32, alpha pointer, a, x strided, beta pointer, y strided) error {
		if x.Leading < 0 || y.Leading < 0 {
			return c.unsupported(" with a negative increment")
		}
		s := shape{Handle: h, TransposeB: 1, M: 1, N: m, K: n, Alpha: alpha}
		if transpose != 0 {
			s.TransposeB, s.N, s.K = 0, n, m
		}
		return products{s, x.operand(t, 0), a.operand(t, 0), y.operand(t, 0), beta, t, 1, false}.enqueue(c)
	}
}

// computeType is a cublasComputeType_t.
type computeType uint32

func (t computeType) scalar() gemm.Type {
	switch t {
	case 64, 65:
		return gemm.Float16
	case 70, 71, 79:
		return gemm.Float64
	case 72, 73:
		return gemm.Int32
	}
	// Programs in C pass a cudaDataType, as older versions took.
	if t < 64 {
		return gemm.Type(t)
	}
	return gemm.Float32
}

// combinations has the types of the inputs, the output and the scalars that cuBLAS takes.
var combinations = [][3]gemm.Type{
	{gemm.Float16, gemm.Float16, gemm.Float16}, {gemm.Int8, gemm.Int32, gemm.Int32},
	{gemm.Float16, gemm.Float16, gemm.Float32}, {gemm.BFloat16, gemm.BFloat16, gemm.Float32},
	{gemm.Float16, gemm.Float32, gemm.Float32}, {gemm.BFloat16, gemm.Float32, gemm.Float32},
	{gemm.Int8, gemm.Float32, gemm.Float32}, {gemm.Float32, gemm.Float32, gemm.Float32},
	{gemm.Float64, gemm.Float64, gemm.Float64},
}

func (p products) check(c *call) error {
	rowsOfA, rowsOfB := p.M, p.K
	if p.TransposeA != 0 {
		rowsOfA = p.K
	}
	if p.TransposeB != 0 {
		rowsOfB = p.N
	}
	switch {
	case min(p.M, p.N, p.K, p.count) < 0:
		return c.blame(blasInvalidValue, "is given a negative size")
	case p.a.Leading < max(1, rowsOfA) || p.b.Leading < max(1, rowsOfB) || p.c.Leading < max(1, p.M):
		return c.blame(blasInvalidValue, "is given a leading dimension that is less than its matrix's rows")
	case min(p.a.Type.Size(), p.b.Type.Size(), p.c.Type.Size()) == 0:
		return c.unsupported(" with complex or 8-bit floating-point types")
	case p.a.Type != p.b.Type || !slices.Contains(combinations, [3]gemm.Type{p.a.Type, p.c.Type, p.scalar}):
		return c.blame(blasNotSupported, "is given types that cuBLAS does not combine")
	}
	return nil
}

func (p products) enqueue(c *call) error {
	s, err := c.findStream(p.Handle.stream)
	if err != nil {
		return err
	}
	if err := p.check(c); err != nil {
		return err
	}
	// Scalars in the host's memory are read now, and those in the device's when the product runs.
	onDevice, scalars := p.Handle.pointerMode != 0, [2][]byte{}
	addresses := [2]uint64{uint64(p.Alpha), uint64(p.beta)}
	for i := 0; i < len(scalars) && !onDevice; i++ {
		if scalars[i], err = loadList[byte](c, addresses[i], uint64(p.scalar.Size())); err != nil {
			return err
		}
	}
	name := c.name
	c.machine.Note("cuBLAS's products were computed on the host in float64, so their last bits are not a GPU's")
	return c.enqueue(s, work{kind: kernelNode, run: func(c *call, queue *machine.Stream) error {
		return c.machine.Compute(queue, name, func(op *machine.Operation) (err error) {
			for i := 0; i < len(scalars) && onDevice; i++ {
				if scalars[i], err = op.Read(addresses[i], p.scalar.Size()); err != nil {
					return err
				}
			}
			return p.compute(c, op, p.scalar.Decode(scalars[0]), p.scalar.Decode(scalars[1]))
		})
	}})
}

func (p products) compute(c *call, op *machine.Operation, alpha, beta float64) error {
	for index := range int64(p.count) {
		var matrices [3]gemm.Matrix
		for i, o := range []operand{p.a, p.b, p.c} {
			matrices[i] = gemm.Matrix{Type: o.Type, Leading: int64(o.Leading)}
			matrices[i].Address = o.Address + uint64(index*o.Stride*o.Type.Size())
			if p.isListed {
				entry, err := op.Read(o.Address+8*uint64(index), 8)
				if err != nil {
					return err
				}
				matrices[i].Address = binary.LittleEndian.Uint64(entry)
			}
		}
		matrices[0].Transposed, matrices[1].Transposed = p.TransposeA != 0, p.TransposeB != 0
		one := gemm.Product{
			M: int64(p.M), N: int64(p.N), K: int64(p.K), Alpha: alpha, Beta: beta,
			A: matrices[0], B: matrices[1], C: matrices[2],
		}
		if err := one.Compute(c.client.ctx, op); err != nil {
			return err
		}
	}
	return nil
}
