// Package tensorfile reads .safetensors, .npz and .npy files, and writes the first.
//
// Opening reads only headers, and holds each against the size of the file. Data is read when a tensor is asked for,
// so a file may hold other things that kspec has no dtype for.
package tensorfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The limits, which the manual states.
const (
	maxTensorBytes = 4 << 30
	// maxInflatedBytes is for all the compressed tensors of a file together.
	maxInflatedBytes = 1 << 30
	maxHeaderBytes   = 8 << 20
	maxTensors       = 1 << 14
	maxRank          = 64
)

// File is a set of named tensors.
type File struct {
	// Metadata is that of a .safetensors file.
	Metadata map[string]string
	Entries  map[string]*Entry

	path string
}

// source opens the bytes of a file, each time that they are needed, so that a File has nothing to close.
type source func() (io.ReaderAt, func() error, error)

// Open reads the headers of a file, whose content tells its format, or of the .npy files in a folder.
// The tensor of a .npy file has the name of the file without its ending. Errors start with the path.
func Open(path string) (*File, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return openFolder(path)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: not a plain file", path)
	}
	return open(path, info.Size(), func() (io.ReaderAt, func() error, error) {
		file, err := os.Open(path)
		return file, file.Close, err
	})
}

func open(path string, size int64, src source) (*File, error) {
	data, done, err := src()
	if err != nil {
		return nil, err
	}
	defer done() //nolint:errcheck // It was only read.
	f := &File{path: path, Entries: map[string]*Entry{}}
	if err := f.readHeaders(io.NewSectionReader(data, 0, size)); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for name, e := range f.Entries {
		e.src, e.label = src, fmt.Sprintf("%s: tensor %q", path, name)
	}
	return f, nil
}

func (f *File) readHeaders(data *io.SectionReader) error {
	start := make([]byte, min(32, data.Size()))
	if _, err := io.ReadFull(data, start); err != nil {
		return err
	}
	has := func(prefix string) bool { return bytes.HasPrefix(start, []byte(prefix)) }
	switch {
	case has(npyMagic):
		e, err := readNPY(io.NewSectionReader(data, 0, data.Size()), data.Size())
		f.Entries[stem(f.path)] = e
		return err
	case has("PK\x03\x04"), has("PK\x05\x06"):
		return f.readNPZ(data)
	case has("version https://git-lfs"):
		return errors.New("the file is a Git LFS pointer; fetch its content with `git lfs pull`")
	case len(start) <= lengthBytes:
		return fmt.Errorf("the file is truncated: it has only %d bytes", len(start))
	case start[lengthBytes] == '{':
		return f.readSafetensors(data)
	}
	return errors.New("not a .safetensors, .npz or .npy file")
}

// IsNPY reports whether a path ends in .npy, in any case.
func IsNPY(path string) bool { return strings.EqualFold(filepath.Ext(path), ".npy") }

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func openFolder(folder string) (*File, error) {
	files, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, file := range files {
		if IsNPY(file.Name()) && !file.IsDir() && !strings.HasPrefix(file.Name(), ".") {
			paths = append(paths, filepath.Join(folder, file.Name()))
		}
	}
	if paths == nil {
		return nil, fmt.Errorf("%s: the folder has no .npy file", folder)
	}
	return OpenAll(folder, paths)
}

// OpenAll opens several files as one, which errors call by the name given. No two may have a tensor of the same name.
func OpenAll(name string, paths []string) (*File, error) {
	all := &File{path: name, Entries: map[string]*Entry{}}
	for _, path := range paths {
		f, err := Open(path)
		if err != nil {
			return nil, err
		}
		for _, tensor := range f.Names() {
			if err := all.add(tensor, f.Entries[tensor]); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return all, nil
}

func (f *File) add(name string, e *Entry) error {
	switch {
	case f.Entries[name] != nil:
		return fmt.Errorf("two tensors are named %q", name)
	case len(f.Entries) == maxTensors:
		return errTooMany
	}
	f.Entries[name] = e
	return nil
}

var errTooMany = fmt.Errorf("there are more than %d tensors, which is the most", maxTensors)

// Path names the file as its errors do.
func (f *File) Path() string { return f.path }

// Names lists the tensors in order.
func (f *File) Names() []string { return slices.Sorted(maps.Keys(f.Entries)) }

// Entry returns the tensor of that name, or an error that lists what the file has.
func (f *File) Entry(name string) (*Entry, error) {
	if e := f.Entries[name]; e != nil {
		return e, nil
	}
	return nil, fmt.Errorf("%s has no tensor %q; it has %s", f.path, name, f.Listing())
}

// Listing names the first few tensors, for a message.
func (f *File) Listing() string {
	const mostListed = 12
	names := f.Names()
	if len(names) > mostListed {
		names = append(names[:mostListed], "...")
	}
	return fmt.Sprintf("%q", names)
}
