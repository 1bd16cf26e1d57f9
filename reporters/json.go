package reporters

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/kspec-go/kspec/framework/result"
)

// JSON writes the whole report. json.Unmarshal reads it back into a result.Report.
func JSON(w io.Writer, report *result.Report) error {
	// An Encoder would scan the whole text once more.
	compact, err := report.MarshalJSON()
	if err != nil {
		return err
	}
	var out bytes.Buffer
	if err := json.Indent(&out, append(compact, '\n'), "", " "); err != nil {
		return err
	}
	_, err = out.WriteTo(w)
	return err
}

// ReadFile reads the report that JSON wrote to a file.
func ReadFile(path string) (*result.Report, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var report result.Report
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if err := report.UnmarshalJSON(data); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && syntax.Offset >= int64(len(data)) {
			return nil, fmt.Errorf("%s is truncated: its JSON stops after %d bytes", path, len(data))
		}
		return nil, fmt.Errorf("%s is not a file that --json wrote: %w", path, err)
	}
	return &report, nil
}
