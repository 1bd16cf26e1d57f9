package precision

import (
	"slices"

	"github.com/kspec-go/kspec/internal/ptx"
)

const mostObjects = 64

// memory is what each variable, and each buffer that the kernel is given, may hold.
type memory struct {
	entry    *ptx.Function
	bits     map[object]uint64
	buffers  uint64
	contents [mostObjects]value
}

// object is a variable, or the buffer whose address lies at an offset in a parameter.
type object struct {
	variable *ptx.Variable
	space    ptx.Space
	offset   int64
}

func newMemory(entry *ptx.Function) memory { return memory{entry: entry, bits: map[object]uint64{}} }

// bit numbers an object. Those past the last number share it.
func (m *memory) bit(o object) uint64 {
	if m.bits[o] == 0 {
		m.bits[o] = 1 << min(len(m.bits), mostObjects-1)
	}
	return m.bits[o]
}

func (m *memory) variable(v *ptx.Variable) uint64 {
	switch {
	case v == nil:
		return 0
	case v.Space == ptx.Param && !slices.Contains(m.entry.Params, v), v.Extern:
		// A caller and its callee have different names for a parameter, and all dynamic shared arrays are one.
		return m.bit(object{space: v.Space})
	}
	return m.bit(object{variable: v})
}

// isArgument reports whether an address lies in a parameter of the kernel.
func (m *memory) isArgument(address ptx.Operand) bool {
	return len(address.Elems) > 0 && slices.Contains(m.entry.Params, address.Elems[0].Var)
}

// buffer is what the i-th pointer at an argument's address points to.
func (m *memory) buffer(address ptx.Operand, i int) uint64 {
	base := address.Elems[0]
	bit := m.bit(object{base.Var, ptx.Global, address.Offset + base.Offset + 8*int64(i)})
	m.buffers |= bit
	return bit
}

// mayReach reports whether a pointer into objects can point into number i. One of unknown origin can point anywhere.
func mayReach(objects uint64, i int) bool { return objects == 0 || objects>>i&1 != 0 }

func (m *memory) load(objects uint64) value {
	v := value{marks: variable}
	for i, held := range m.contents {
		if mayReach(objects, i) {
			v = v.or(held)
		}
	}
	return v
}

func (m *memory) store(objects uint64, v value) {
	for i, held := range m.contents {
		if mayReach(objects, i) {
			m.contents[i] = held.or(v)
		}
	}
}

func (m *memory) forgetBuffers() {
	for i := range m.contents {
		if m.buffers>>i&1 != 0 {
			m.contents[i] = value{}
		}
	}
}
