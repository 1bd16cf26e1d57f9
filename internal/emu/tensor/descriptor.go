package tensor

// Descriptor says where an operand of wgmma lies in shared memory.
type Descriptor uint64

const addressMask = 1<<18 - 1

func (d Descriptor) field(first int) uint32 { return uint32(d>>first) << 4 & addressMask }

// Start is the address of the first element, before the swizzle.
func (d Descriptor) Start() uint32 { return d.field(0) }

// pitch is the bytes from one line of a tile to the next, which is also the width of the swizzle.
func (d Descriptor) pitch() uint32 { return [...]uint32{LineBytes, 128, 64, 32}[d>>62] }

// AppendLines appends the address of each line of one tile: that of a group of eight rows of A or columns of B,
// at a depth of 0 or 1. If the operand is transposed, so is the tile.
func (d Descriptor) AppendLines(addresses []uint32, group, depth uint32, transposed bool) []uint32 {
	first, leading, stride, pitch := d.Start(), d.field(16), d.field(32), d.pitch()
	switch {
	case pitch == LineBytes:
		first += group*stride + depth*leading
	case transposed:
		first += group*LineBytes%pitch + group*LineBytes/pitch*leading + depth*stride
	default:
		first += group*stride + depth*LineBytes
	}
	// The swizzle acts on the address: the number of its 128 bytes, counted from the base, permutes their pieces.
	base := uint32(d>>49) & 7
	for line := range uint32(Lines) {
		address := (first + line*pitch) & addressMask
		addresses = append(addresses, address^(address>>7-base)<<4&(pitch-1))
	}
	return addresses
}
