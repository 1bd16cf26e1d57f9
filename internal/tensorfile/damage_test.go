package tensorfile

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func npy(header string, data []byte) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header))), []byte(header), data)
}

func floats(shape string, bytes int) []byte {
	return npy(fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%s), }", shape), make([]byte, bytes))
}

func safetensors(header string, bytes int) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), make([]byte, bytes))
}

// archive deflates content under each name, and lets edit falsify the directory.
func archive(content []byte, edit func(*zip.FileHeader), names ...string) []byte {
	var packed, out bytes.Buffer
	deflater, _ := flate.NewWriter(&packed, flate.HuffmanOnly)
	_, _ = deflater.Write(content)
	deflater.Close()
	w := zip.NewWriter(&out)
	for _, name := range names {
		header := &zip.FileHeader{
			Name: name, Method: zip.Deflate, CRC32: crc32.ChecksumIEEE(content),
			CompressedSize64: uint64(packed.Len()), UncompressedSize64: uint64(len(content)),
		}
		edit(header)
		member, _ := w.CreateRaw(header)
		_, _ = member.Write(packed.Bytes())
	}
	w.Close()
	return out.Bytes()
}

// readAll reads every tensor of a file in memory that has a dtype.
func readAll(data []byte) error {
	f, err := open("file", int64(len(data)), func() (io.ReaderAt, func() error, error) {
		return bytes.NewReader(data), func() error { return nil }, nil
	})
	if err != nil {
		return err
	}
	for _, e := range f.Entries {
		if dtype, unknown := e.DType(0); unknown == nil {
			t, err := e.Tensor(dtype)
			if err != nil {
				return err
			}
			if t.Err() != nil || !slices.Equal(t.Shape, e.Shape) {
				panic(fmt.Sprintf("%v was read as a %v: %v", e, t, t.Err()))
			}
		}
	}
	return nil
}

func damaged() map[string][]byte {
	honest := func(*zip.FileHeader) {}
	grow := func(by int) func(*zip.FileHeader) {
		return func(h *zip.FileHeader) { h.UncompressedSize64 += uint64(by) }
	}
	const mib = 1 << 20
	return map[string][]byte{
		"it has only 0 bytes":                        {},
		"not a .safetensors, .npz or .npy file":      []byte("x,y\n1,2\n3,4\n"),
		"git lfs pull":                               []byte("version https://git-lfs.github.com/spec/v1\n"),
		"torch.save":                                 archive(nil, honest, "case/data.pkl"),
		"version 1, 2 or 3":                          []byte(npyMagic + "\x04\x00\x00\x00"),
		"has 4294967295 bytes":                       []byte(npyMagic + "\x02\x00\xff\xff\xff\xff"),
		"lacks a descr":                              npy("{}", nil),
		"takes 4000000000 bytes, but there are 8":    floats("1000000000,", 8),
		"takes 4 bytes, but there are 8":             floats("1,", 8),
		"the shape [-1]":                             floats("-1,", 0),
		"the shape [4294967296 4294967296]":          floats("4294967296, 4294967296", 0),
		"more than 2^34 elements":                    floats("0, 99999999999", 0),
		"65 axes":                                    floats(strings.Repeat("1,", 65), 4),
		"the header alone takes 9223372036854775808": []byte("\x00\x00\x00\x00\x00\x00\x00\x80{}"),
		"the header is damaged":                      safetensors(`{"x":`, 0),
		"needs a shape":                              safetensors(`{"x":{"dtype":"F32","shape":[1],"data_offsets":[4,0]}}`, 4),
		"but its offsets give it 4":                  safetensors(`{"x":{"dtype":"F32","shape":[1000000000],"data_offsets":[0,4]}}`, 4),
		"take 4000000000 bytes, but there are 4":     safetensors(`{"x":{"dtype":"F32","shape":[1000000000],"data_offsets":[0,4000000000]}}`, 4),
		"overlap or leave a gap": safetensors(
			`{"x":{"dtype":"F32","shape":[1],"data_offsets":[0,4]},"y":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}`, 8),
		"cannot hold":                 archive(floats("250000000,", 0), grow(1e9), "x.npy"),
		"pass the end of the file":    archive(floats("1,", 4), func(h *zip.FileHeader) { h.CompressedSize64 = 1 << 40 }, "x.npy"),
		"inflate to the 104857600":    archive(floats("26214400,", mib), grow(99*mib), "x.npy"),
		"inflate to the 4 bytes":      archive(floats("1,", 8*mib), grow(4-8*mib), "x.npy"),
		"inflates to more than 1 GiB": archive(floats("157286400,", 8*mib), grow(592*mib), "x.npy", "y.npy"),
		"checksum is wrong":           archive(floats("1,", 4), func(h *zip.FileHeader) { h.CRC32++ }, "x.npy"),
		"only deflate is read":        archive(floats("1,", 4), func(h *zip.FileHeader) { h.Method = 14 }, "x.npy"),
		`two tensors are named "x"`:   archive(floats("1,", 4), honest, "x.npy", "x.npy"),
	}
}

func TestDamageIsNamedAndCostsNoMemory(t *testing.T) {
	for message, data := range damaged() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := readAll(data)
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), message) || !strings.HasPrefix(err.Error(), "file: ") {
			t.Errorf("got %v, want %q", err, message)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
			t.Errorf("%q took %d bytes", message, used)
		}
	}
}

func realFiles(t testing.TB, pattern string) (files [][]byte) {
	paths, _ := filepath.Glob("testdata/" + pattern)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, data)
	}
	return files
}

func TestEveryTruncationIsCalledOne(t *testing.T) {
	for _, data := range realFiles(t, "*.*") {
		if err := readAll(data); err != nil {
			t.Fatal(err)
		}
		for n := range len(data) {
			if err := readAll(data[:n]); err == nil || !strings.Contains(err.Error(), "truncated") {
				t.Fatalf("%d bytes of %d: %v", n, len(data), err)
			}
		}
	}
}

func TestATensorPastTheLimitIsNotRead(t *testing.T) {
	path, header := filepath.Join(t.TempDir(), "x.npy"), floats("1073741825,", 0)
	if err := os.WriteFile(path, header, 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, int64(len(header))+maxTensorBytes+4); err != nil {
		t.Fatal(err)
	}
	if _, err := load(path, "x", 0); err == nil || !strings.Contains(err.Error(), "the most is 4 GiB") {
		t.Error(err)
	}
}

func fuzz(f *testing.F, pattern string) {
	for _, data := range realFiles(f, pattern) {
		f.Add(data)
	}
	f.Fuzz(func(_ *testing.T, data []byte) { _ = readAll(data) })
}

func FuzzNPY(f *testing.F)         { fuzz(f, "*.npy") }
func FuzzNPZ(f *testing.F)         { fuzz(f, "*.npz") }
func FuzzSafetensors(f *testing.F) { fuzz(f, "*.safetensors") }
