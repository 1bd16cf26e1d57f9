package device

// Role says what a kernel may do with a buffer.
type Role uint8

// The roles of a buffer.
const (
	Input   Role = iota // holds values, and must not change
	Output              // holds garbage, and is a result
	InOut               // holds values, and is a result
	Scratch             // holds values, may change, and is no result
)

// PageSize is the unit in which a buffer without Data is computed and returned.
const PageSize = 4096

// Buffer is one allocation. Its first byte is aligned to 256 on every device.
type Buffer struct {
	// Name is what findings call it.
	Name string
	Role Role
	// Data is the whole allocation, guard bands included. Run updates it in place.
	Data []byte
	// Undefined, if set, has a 1 for each bit of Data that nothing wrote. The emulator updates it in place, and a GPU
	// ignores it. An Output has none, since all its bits are undefined.
	Undefined []byte
	// Pointers are written over Data before the launch.
	Pointers []Pointer
	// View is the part that the kernel may touch.
	View View
	// Sparse replaces Data for tensors too large to hold. Only the emulator takes it, and only with a dense View.
	Sparse *Sparse
}

// Size is the allocation's length in bytes.
func (b *Buffer) Size() int64 {
	if b.Sparse != nil {
		return b.Sparse.Size
	}
	return int64(len(b.Data))
}

// View places a strided tensor in a buffer.
type View struct {
	// Start is the byte at which the element with all indices 0 lies.
	Start    int64
	ItemSize int
	// Strides are in elements, and not negative.
	Shape, Strides []int64
}

// Sparse is memory that is computed when it is first touched.
type Sparse struct {
	Size int64
	// Fill writes the first contents of the page at offset. Several goroutines may call it at once.
	Fill func(offset int64, page []byte)
	// Touched is set by Run, unless the buffer is an Input: the final contents of each page that was accessed, by offset.
	Touched map[int64][]byte
}
