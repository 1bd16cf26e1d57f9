package reporters

import (
	"encoding/json"
	"io"

	"github.com/kspec-go/kspec/framework/result"
)

// JSON writes the whole report. json.Unmarshal reads it back into a result.Report.
func JSON(w io.Writer, report *result.Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(report)
}
