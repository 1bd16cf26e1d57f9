// Package reporters shows a result in each of kspec's formats.
package reporters

import (
	"fmt"
	"io"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/disk"
)

// Format writes a report in one format. JSON, JUnit and HTML are formats.
type Format func(io.Writer, *result.Report) error

// WriteFile saves a report, making its folder if need be. A reader sees the old file or the whole new one, never a part.
func WriteFile(path string, format Format, report *result.Report) error {
	if err := disk.WriteFile(path, func(w io.Writer) error { return format(w, report) }); err != nil {
		return fmt.Errorf("cannot write the report %s: %w", path, err)
	}
	return nil
}
