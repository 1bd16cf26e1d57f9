package differential

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"sync"

	"github.com/kspec-go/kspec/internal/ptx"
)

const (
	fewRows   = 1 << 10
	manyRows  = 1 << 13
	sweepRows = 1 << 16
)

// row is the operands of one thread.
type row [4]uint64

// table is seeded operands. Tables of one name are equal. They are made with integer arithmetic alone,
// and without the code under test, so that they are the same on every machine.
type table struct {
	name string
	size int
	rows func() []row
}

func newTable(name string, size int, fill func(*rand.Rand, []row)) *table {
	return namedTable(fmt.Sprint(size, " ", name), size, fill)
}

func namedTable(name string, size int, fill func(*rand.Rand, []row)) *table {
	return &table{name: name, size: size, rows: sync.OnceValue(func() []row {
		rows := make([]row, size)
		fill(rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(name))), 0)), rows)
		return rows
	})}
}

// amended is a table like t, but with every row changed.
func (t *table) amended(name string, amend func(*row)) *table {
	return namedTable(t.name+" "+name, t.size, func(_ *rand.Rand, rows []row) {
		for i, operands := range t.rows() {
			rows[i] = operands
			amend(&rows[i])
		}
	})
}

// noise is a table of uniform bits.
func noise(name string) *table {
	return newTable(name, 2*blockSize, func(r *rand.Rand, rows []row) {
		for i := range rows {
			rows[i] = row{r.Uint64(), r.Uint64(), r.Uint64(), r.Uint64()}
		}
	})
}

// domain makes the values of one type.
type domain interface {
	// edges puts the most telling values first.
	edges() []uint64
	random(*rand.Rand) uint64
	// relate sometimes rewrites the first n operands so that they cancel, tie or just overflow.
	relate(r *rand.Rand, operands *row, n int)
}

// halves returns the type of each half of a pair type, and otherwise t, with the number of parts.
func halves(t ptx.Type) (ptx.Type, int) {
	switch t {
	case "f16x2", "bf16x2", "s16x2", "u16x2":
		return t[:len(t)-2], 2
	}
	return t, 1
}

func domainOf(t ptx.Type) domain {
	t, _ = halves(t)
	if f, ok := floats[t]; ok {
		return f
	}
	return integers(t.Bits())
}

// typedTable starts with every combination of edge values that fits in three quarters of it, and goes on at random.
func typedTable(size int, types ...ptx.Type) *table {
	return newTable(fmt.Sprint(types), size, func(r *rand.Rand, rows []row) {
		fillRandom(r, rows, types)
		fillEdges(rows[:size*3/4], types)
		if _, parts := halves(types[0]); parts == 2 {
			pairUp(rows, types)
		}
	})
}

// sweepTable has every value of a 16-bit type, or every value in each half of a pair type.
func sweepTable(size int, t ptx.Type) *table {
	return newTable(fmt.Sprint("every ", t), size, func(_ *rand.Rand, rows []row) {
		for i := range rows {
			rows[i][0] = uint64(i)
		}
		if _, parts := halves(t); parts == 2 {
			pairUp(rows, []ptx.Type{t})
		}
	})
}

func fillRandom(r *rand.Rand, rows []row, types []ptx.Type) {
	alike := 1
	for alike < len(types) && types[alike] == types[0] {
		alike++
	}
	for column, t := range types {
		d := domainOf(t)
		edges := d.edges()
		for i := range rows {
			rows[i][column] = d.random(r)
			if r.Uint64N(16) == 0 {
				rows[i][column] = edges[r.Uint64N(uint64(len(edges)))]
			}
		}
	}
	for i := range rows {
		domainOf(types[0]).relate(r, &rows[i], alike)
	}
}

func fillEdges(rows []row, types []ptx.Type) {
	edges := make([][]uint64, len(types))
	for i, t := range types {
		edges[i] = domainOf(t).edges()
	}
	combinations := func(limit int) int {
		n := 1
		for _, values := range edges {
			n *= min(len(values), limit)
		}
		return n
	}
	limit := len(edges[0])
	for combinations(limit) > len(rows) || len(types) > 1 && combinations(limit) > manyRows/3 {
		limit--
	}
	for i := range combinations(limit) {
		rest := i
		for column, values := range edges {
			n := min(len(values), limit)
			rows[i][column], rest = values[rest%n], rest/n
		}
	}
}

// pairUp gives each row the operands of another as its upper halves.
func pairUp(rows []row, types []ptx.Type) {
	const oddStride = 40503
	for column, t := range types {
		if _, parts := halves(t); parts == 2 {
			for i := range rows {
				rows[i][column] |= rows[(i*oddStride+1)%len(rows)][column] & 0xffff << 16
			}
		}
	}
}
