package tensorfile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/disk"
)

// A .safetensors file is the length of its header, that header in JSON, and the data with no gaps.
const (
	lengthBytes = 8
	metadataKey = "__metadata__"
)

type description struct {
	DType   string  `json:"dtype"`
	Shape   []int   `json:"shape"`
	Offsets []int64 `json:"data_offsets"`
}

func (f *File) readSafetensors(data *io.SectionReader) error {
	r := io.NewSectionReader(data, 0, data.Size())
	field, err := readExactly(r, lengthBytes)
	if err != nil {
		return err
	}
	length := binary.LittleEndian.Uint64(field)
	switch {
	case length > uint64(data.Size()-lengthBytes):
		return fmt.Errorf("the file is truncated or its header is wrong: the header alone takes %d bytes, but there are %d", length, data.Size()-lengthBytes)
	case length > maxHeaderBytes:
		return fmt.Errorf("the header has %d bytes; the most is %d MiB", length, maxHeaderBytes>>20)
	}
	text, err := readExactly(r, int64(length))
	if err != nil {
		return err
	}
	var header map[string]json.RawMessage
	if err := json.Unmarshal(text, &header); err != nil {
		return fmt.Errorf("the header is damaged: %w", err)
	}
	start := lengthBytes + int64(length)
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if err := f.describe(name, header[name], start); err != nil {
			return fmt.Errorf("%.100q: %w", name, err)
		}
	}
	return f.checkExtents(start, data.Size())
}

func (f *File) describe(name string, text []byte, start int64) error {
	if name == metadataKey {
		return json.Unmarshal(text, &f.Metadata)
	}
	var d description
	if err := json.Unmarshal(text, &d); err != nil {
		return fmt.Errorf("the header is damaged: %w", err)
	}
	const farthest = 1 << 60
	if d.Shape == nil || len(d.Offsets) != 2 || d.Offsets[0] < 0 || d.Offsets[0] > d.Offsets[1] || d.Offsets[1] > farthest {
		return errors.New("the header is wrong: it needs a shape, and data_offsets that are a start and an end")
	}
	e := &Entry{
		Shape: d.Shape, offset: start + d.Offsets[0], size: d.Offsets[1] - d.Offsets[0],
		stored: findType(d.DType, func(s storedType) bool { return s.safetensors == d.DType }),
	}
	size, err := dataSize(e.Shape, e.stored.size)
	if err != nil {
		return err
	}
	if e.stored.size > 0 && size != e.size {
		return fmt.Errorf("the header is wrong: %v takes %d bytes, but its offsets give it %d", e, size, e.size)
	}
	return f.add(name, e)
}

// checkExtents wants the tensors to fill the file from start to end, as the format does.
func (f *File) checkExtents(start, end int64) error {
	at := start
	for _, e := range slices.SortedFunc(maps.Values(f.Entries), func(a, b *Entry) int {
		return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(a.size, b.size))
	}) {
		if e.offset != at {
			return fmt.Errorf("the header is wrong: the tensors overlap or leave a gap at byte %d of the data", at-start)
		}
		at += e.size
	}
	if at != end {
		return fmt.Errorf("the file is truncated or its header is wrong: the tensors take %d bytes, but there are %d", at-start, end-start)
	}
	return nil
}

// Write stores tensors of any layout as a .safetensors file, making its folder if need be. It replaces a file in one step.
func Write(path string, tensors map[string]*fixtures.Tensor, metadata map[string]string) error {
	if err := disk.WriteFile(path, func(w io.Writer) error { return encode(w, tensors, metadata) }); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func encode(to io.Writer, tensors map[string]*fixtures.Tensor, metadata map[string]string) error {
	names := slices.Sorted(maps.Keys(tensors))
	for _, name := range names {
		if err := tensors[name].Err(); err != nil {
			return fmt.Errorf("tensor %q: %w", name, err)
		}
	}
	// The widest go first, so that every tensor is aligned for a reader that maps the file.
	slices.SortStableFunc(names, func(a, b string) int { return tensors[b].DType.Size() - tensors[a].DType.Size() })
	header, err := encodeHeader(names, tensors, metadata)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(to) // It keeps its first error for Flush.
	_, _ = w.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...))
	piece := make([]byte, 1<<16)
	for _, name := range names {
		t, size := tensors[name], tensors[name].DType.Size()
		for start := 0; start < t.Len(); start += len(piece) / size {
			data := piece[:min(len(piece), (t.Len()-start)*size)]
			if err := t.ReadBytes(start, data); err != nil {
				return err
			}
			_, _ = w.Write(data)
		}
	}
	return w.Flush()
}

func encodeHeader(names []string, tensors map[string]*fixtures.Tensor, metadata map[string]string) ([]byte, error) {
	header := map[string]any{}
	if len(metadata) > 0 {
		header[metadataKey] = metadata
	}
	var at int64
	for _, name := range names {
		t := tensors[name]
		stored := findType("", func(s storedType) bool { return s.dtype() == t.DType })
		if stored.size == 0 || name == metadataKey {
			return nil, fmt.Errorf("a .safetensors file cannot hold a %v named %q", t, name)
		}
		end := at + int64(t.Len())*int64(stored.size)
		header[name], at = description{stored.safetensors, append([]int{}, t.Shape...), []int64{at, end}}, end
	}
	text, err := json.Marshal(header)
	return append(text, bytes.Repeat([]byte(" "), -len(text)&(lengthBytes-1))...), err
}
