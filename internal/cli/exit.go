package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/plain"
)

// The exit codes. Scripts rely on them.
const (
	exitPassed   = 0
	exitFailed   = 1
	exitUnjudged = 2
)

// verdictError ends a command that has already shown why it did not pass. It may be joined with other errors.
type verdictError string

func (e verdictError) Error() string { return string(e) }

const (
	errFailed   verdictError = "a kernel is at fault"
	errUnjudged verdictError = "not everything was judged"
)

// conclude writes the reports of a command, and returns the error with which it ends.
func conclude(cmd *cobra.Command, report *result.Report, reports *front.Reports) error {
	return errors.Join(verdict(report), judge.Interruption(cmd.Context()),
		reports.Write(report), front.GitHub(cmd.OutOrStdout(), report, "."))
}

// verdict is the error with which a command ends after it has shown a report.
func verdict(report *result.Report) error {
	switch report.Verdict() {
	case result.Pass:
		return nil
	case result.Fail:
		return errFailed
	}
	return errUnjudged
}

// exitCode prints what a command has not shown yet. A fault outranks every other error.
func exitCode(err error, stderr io.Writer) int {
	if err == nil {
		return exitPassed
	}
	printError(err, stderr)
	if errors.Is(err, errFailed) {
		return exitFailed
	}
	return exitUnjudged
}

func printError(err error, stderr io.Writer) {
	shown, hasVerdict := errors.AsType[verdictError](err)
	joined, isJoined := err.(interface{ Unwrap() []error })
	switch {
	case hasVerdict && isJoined:
		for _, part := range joined.Unwrap() {
			printError(part, stderr)
		}
	case !hasVerdict || err.Error() != shown.Error():
		fmt.Fprintln(stderr, "kspec:", plain.Text(err.Error()))
	}
}
