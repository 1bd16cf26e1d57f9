package front

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/view"
	"github.com/kspec-go/kspec/reporters"
)

// GitHub annotates the lines at fault and adds to the job's summary, if this is a step of GitHub Actions.
// The report's relative paths start at root.
func GitHub(out io.Writer, report *result.Report, root string) error {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return nil
	}
	err := view.Annotations(func(file string) string { return inWorkspace(root, file) })(out, report)
	if path := os.Getenv("GITHUB_STEP_SUMMARY"); path != "" {
		if summaryErr := appendSummary(path, report); summaryErr != nil {
			err = errors.Join(err, fmt.Errorf("cannot write the job's summary: %w", summaryErr))
		}
	}
	return err
}

// appendSummary keeps what earlier commands of the step wrote.
func appendSummary(path string, report *result.Report) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(reporters.Markdown(file, report), file.Close())
}

// inWorkspace leaves alone a path that names no file in the checkout.
func inWorkspace(root, file string) string {
	absolute := resolve(root, file)
	path, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), absolute)
	if _, missing := os.Stat(absolute); err != nil || missing != nil || !filepath.IsLocal(path) {
		return file
	}
	return filepath.ToSlash(path)
}

func resolve(root, file string) string {
	if !filepath.IsAbs(file) {
		file, _ = filepath.Abs(filepath.Join(root, file))
	}
	return file
}
