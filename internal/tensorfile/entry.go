package tensorfile

import (
	"compress/flate"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
)

// Entry is a tensor whose data has not been read.
type Entry struct {
	Shape fixtures.Shape

	stored             storedType
	bigEndian, fortran bool
	// The data has size bytes, and starts at offset: in the file, or in the member if it has one.
	offset, size int64
	member       *member
	src          source
	label        string
}

// member is where a .npy file lies in a zip archive.
type member struct {
	offset, size int64
	deflated     bool
	checksum     uint32
}

func (m *member) reader(data io.ReaderAt) io.Reader {
	section := io.NewSectionReader(data, m.offset, m.size)
	if m.deflated {
		return flate.NewReader(section)
	}
	return section
}

// dataSize is the number of bytes that a header promises. It refuses those that would overflow.
func dataSize(shape []int, itemSize int) (int64, error) {
	if len(shape) > maxRank {
		return 0, fmt.Errorf("the shape has %d axes; the most is %d", len(shape), maxRank)
	}
	const huge = 1 << 60
	size := int64(max(itemSize, 1))
	for _, length := range shape {
		if length < 0 || int64(length) > huge/size {
			return 0, fmt.Errorf("the header is wrong: no tensor has the shape %v", shape)
		}
		size *= int64(max(length, 1))
	}
	return int64(fixtures.Shape(shape).Len()) * int64(itemSize), nil
}

// String names the stored type and the shape.
func (e *Entry) String() string { return fmt.Sprintf("%s %v", e.stored.name, e.Shape) }

// Tensor reads the data into a contiguous tensor of the dtype that DType gives for want.
func (e *Entry) Tensor(want fixtures.DType) (*fixtures.Tensor, error) {
	dtype, err := e.DType(want)
	if err != nil {
		return nil, err
	}
	data, err := e.read()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.label, err)
	}
	if e.bigEndian {
		for element := range slices.Chunk(data, dtype.Size()) {
			slices.Reverse(element)
		}
	}
	t := fixtures.FromBytes(dtype, data, e.Shape...)
	if err := t.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", e.label, err)
	}
	if !e.fortran || t.Len() == 0 {
		return t, nil
	}
	stride := 1
	for axis, length := range e.Shape {
		t.Strides[axis], stride = stride, stride*length
	}
	return t.WithLayout(fixtures.Contiguous), nil
}

func (e *Entry) read() ([]byte, error) {
	if e.size > maxTensorBytes {
		return nil, fmt.Errorf("it has %d bytes; the most is %d GiB", e.size, maxTensorBytes>>30)
	}
	file, done, err := e.src()
	if err != nil {
		return nil, err
	}
	defer done() //nolint:errcheck // It was only read.
	if e.member == nil {
		return readExactly(io.NewSectionReader(file, e.offset, e.size), e.size)
	}
	if e.member.deflated {
		// Only inflating shows whether the size is true, so do it once with no memory at stake.
		n, err := io.Copy(io.Discard, io.LimitReader(e.member.reader(file), e.offset+e.size+1))
		if err != nil {
			return nil, fmt.Errorf("the compressed data is damaged: %w", err)
		}
		if n != e.offset+e.size {
			return nil, fmt.Errorf("the header is wrong: the data does not inflate to the %d bytes that it promises", e.size)
		}
	}
	data, err := readExactly(e.member.reader(file), e.offset+e.size)
	if err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(data) != e.member.checksum {
		return nil, errors.New("the data is damaged: its checksum is wrong")
	}
	return data[e.offset:], nil
}

func readExactly(r io.Reader, size int64) ([]byte, error) {
	data := make([]byte, size)
	n, err := io.ReadFull(r, data)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("the file is truncated: it ends %d bytes too soon", len(data)-n)
	}
	return data, err
}
