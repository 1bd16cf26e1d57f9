// Package disk has kspec's one way to write a file, and its cache folder.
package disk

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// WriteFile replaces a file in one step, making its folder if need be: a reader sees the old file or the whole new one.
// A link, a pipe or a device such as /dev/stdout is written through, since a rename would replace it.
func WriteFile(path string, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		return writeAndClose(file, write)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".partial-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(file.Chmod(0o644), writeAndClose(file, write)); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// WriteBytes is WriteFile for data that is at hand.
func WriteBytes(path string, data []byte) error {
	return WriteFile(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

func writeAndClose(file *os.File, write func(io.Writer) error) error {
	buffered := bufio.NewWriter(file)
	err := write(buffered)
	if err == nil {
		err = buffered.Flush()
	}
	return errors.Join(err, file.Close())
}
