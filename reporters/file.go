// Package reporters shows a result in each of kspec's formats.
package reporters

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/kspec-go/kspec/framework/result"
)

// Format writes a report in one format. JSON, JUnit and Console are formats.
type Format func(io.Writer, *result.Report) error

// WriteFile saves a report, making its folder if need be. A reader sees the old file or the whole new one, never a part.
func WriteFile(path string, format Format, report *result.Report) error {
	if err := writeFile(path, format, report); err != nil {
		return fmt.Errorf("cannot write the report %s: %w", path, err)
	}
	return nil
}

func writeFile(path string, format Format, report *result.Report) error {
	// A rename would replace a link, a pipe or a device such as /dev/stdout.
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		return writeAndClose(file, format, report)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".kspec-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(file.Chmod(0o644), writeAndClose(file, format, report)); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func writeAndClose(file *os.File, format Format, report *result.Report) error {
	buffered := bufio.NewWriter(file)
	err := format(buffered, report)
	if err == nil {
		err = buffered.Flush()
	}
	return errors.Join(err, file.Close())
}
