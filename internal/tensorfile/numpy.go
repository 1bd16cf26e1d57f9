package tensorfile

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

const (
	npyMagic          = "\x93NUMPY"
	maxNPYHeaderBytes = 1 << 16
	// deflateRatio is the most that deflate can compress by.
	deflateRatio = 1032
)

// readNPY reads the header of a .npy file of that size.
func readNPY(r io.Reader, size int64) (*Entry, error) {
	start, err := readExactly(r, int64(len(npyMagic))+2)
	if err != nil {
		return nil, err
	}
	version, isNPY := strings.CutPrefix(string(start), npyMagic)
	if !isNPY || version[0] < 1 || version[0] > 3 {
		return nil, errors.New("not a .npy file of version 1, 2 or 3")
	}
	field, err := readExactly(r, min(2*int64(version[0]), 4))
	if err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(append(field, 0, 0)))
	if length > maxNPYHeaderBytes {
		return nil, fmt.Errorf("the header says that it has %d bytes; the most is %d", length, maxNPYHeaderBytes)
	}
	header, err := readExactly(r, length)
	if err != nil {
		return nil, err
	}
	e, err := parseNPYHeader(string(header))
	if err != nil {
		return nil, err
	}
	e.offset = int64(len(start)+len(field)) + length
	if e.size, err = dataSize(e.Shape, e.stored.size); err != nil {
		return nil, err
	}
	if e.stored.size > 0 && e.size != size-e.offset {
		return nil, fmt.Errorf("the file is truncated or its header is wrong: %v takes %d bytes, but there are %d", e, e.size, size-e.offset)
	}
	return e, nil
}

// The header is a Python dict. The type of an array of records is a list.
var (
	descrPattern = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([^'"]*)['"]|\[)`)
	orderPattern = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapePattern = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^()]*)\)`)
)

func parseNPYHeader(header string) (*Entry, error) {
	descr, order, shape := descrPattern.FindStringSubmatch(header), orderPattern.FindStringSubmatch(header), shapePattern.FindStringSubmatch(header)
	if descr == nil || order == nil || shape == nil {
		return nil, fmt.Errorf("the header lacks a descr, a fortran_order or a shape: %.100q", strings.TrimSpace(header))
	}
	code := descr[2]
	if code == "" {
		code = "record"
	}
	e := &Entry{
		stored:    findType(code, func(s storedType) bool { return s.numpy == code || s.name == code }),
		bigEndian: descr[1] == ">", fortran: order[1] == "True", Shape: []int{},
	}
	for text := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		// Python 2 put an L after long integers.
		length, err := strconv.Atoi(strings.TrimSuffix(text, "L"))
		if err != nil {
			return nil, fmt.Errorf("the header is wrong: no tensor has the shape (%.100s)", shape[1])
		}
		e.Shape = append(e.Shape, length)
	}
	return e, nil
}

func (f *File) readNPZ(data *io.SectionReader) error {
	archive, err := zip.NewReader(data, data.Size())
	if err != nil {
		return fmt.Errorf("the archive is truncated or damaged: %w", err)
	}
	if len(archive.File) > maxTensors {
		return errTooMany
	}
	var packed, inflated uint64
	for _, file := range archive.File {
		if strings.HasSuffix(file.Name, "/data.pkl") {
			return errors.New("the file is a pickle from torch.save; write it with safetensors.torch.save_file")
		}
		if !IsNPY(file.Name) {
			continue
		}
		e, err := readMember(data, file)
		if err != nil {
			return fmt.Errorf("%q: %w", file.Name, err)
		}
		if packed += file.CompressedSize64; packed > uint64(data.Size()) {
			return errors.New("the archive's directory is wrong: its members overlap")
		}
		if e.member.deflated {
			inflated += file.UncompressedSize64
		}
		if inflated > maxInflatedBytes {
			return fmt.Errorf("the archive inflates to more than %d GiB, which is the most; save it without compression", maxInflatedBytes>>30)
		}
		if err := f.add(file.Name[:len(file.Name)-len(".npy")], e); err != nil {
			return err
		}
	}
	return nil
}

func readMember(data *io.SectionReader, file *zip.File) (*Entry, error) {
	offset, err := file.DataOffset()
	if err != nil {
		return nil, fmt.Errorf("the archive is truncated or damaged: %w", err)
	}
	packed, size, deflated := file.CompressedSize64, file.UncompressedSize64, file.Method == zip.Deflate
	switch {
	case !deflated && file.Method != zip.Store:
		return nil, fmt.Errorf("it is compressed by method %d, and only deflate is read", file.Method)
	case packed > uint64(max(data.Size()-offset, 0)):
		return nil, fmt.Errorf("the archive's directory is wrong: the member's %d bytes pass the end of the file", packed)
	case !deflated && size != packed || size > deflateRatio*packed:
		return nil, fmt.Errorf("the archive's directory is wrong: %d bytes cannot hold %d", packed, size)
	}
	m := &member{offset: offset, size: int64(packed), deflated: deflated, checksum: file.CRC32}
	e, err := readNPY(m.reader(data), int64(size))
	if err != nil {
		return nil, err
	}
	e.member = m
	return e, nil
}
