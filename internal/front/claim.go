package front

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/run"
)

// inputExtensions are those of the files, besides device code, that kspec reads and no report has.
var inputExtensions = []string{".cubin", ".safetensors", ".npz", ".npy", ".go", ".py"}

// claim clears away the earlier report at each path. A path that has anything else is an error, and is left as it is.
func claim(files []*reportFile, inputs []string) error {
	var errs []error
	for i, file := range files {
		err := file.claim(inputs)
		for _, other := range files[:i] {
			if !isStream(file.path) && IsSameFile(file.path, other.path) {
				err = fmt.Errorf("cannot write %s, since --%s writes that file too", file.path, other.Flag)
			}
		}
		switch {
		case err == nil:
		case file.Flag == "":
			errs = append(errs, fmt.Errorf("a report %w", err))
		default:
			errs = append(errs, fmt.Errorf("--%s %w", file.Flag, err))
		}
	}
	return errors.Join(errs...)
}

func (f *reportFile) claim(inputs []string) error {
	// In `--json *.cu` the flag swallows the first kernel.
	if run.IsSource(f.path) || slices.Contains(inputExtensions, strings.ToLower(filepath.Ext(f.path))) {
		return fmt.Errorf("takes the file to write, but %s is the name of a kernel or of another input", f.path)
	}
	if f.Flag != "" && strings.HasPrefix(f.path, "-") {
		return fmt.Errorf("takes the file to write, but %s looks like a flag", f.path)
	}
	isInput := slices.ContainsFunc(inputs, func(input string) bool { return IsSameFile(f.path, input) })
	switch {
	case !hasContent(f.path) || isInput && f.InPlace:
		return nil
	case isInput:
		return fmt.Errorf("would replace %s, which is also to be read", f.path)
	case !f.Recognises(f.path):
		return fmt.Errorf("would replace %s, which is not an earlier report of its kind; remove it, or choose another path", f.path)
	}
	if err := erase(f.path); err != nil {
		return fmt.Errorf("cannot clear away the earlier report: %w", err)
	}
	return nil
}

// hasContent reports whether writing to a path would destroy anything.
func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0 && !isStream(path)
}

// isStream reports whether a path is a device, a pipe or the console.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() || consoleAt(path) != nil
}

// consoleAt is the standard output or error to which a link such as /dev/stdout leads, or nil.
// That may be a log, which opening it again would empty.
func consoleAt(path string) *os.File {
	if _, err := os.Readlink(path); err != nil {
		return nil
	}
	target, _ := os.Stat(path)
	for _, console := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := console.Stat(); err == nil && os.SameFile(info, target) {
			return console
		}
	}
	return nil
}

// erase keeps a link, through which the new report will be written.
func erase(path string) error {
	if _, err := os.Readlink(path); err == nil {
		return os.Truncate(path, 0)
	}
	return os.Remove(path)
}

// IsSameFile reports whether two paths name one file, which need not exist yet.
func IsSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	if firstErr == nil && secondErr == nil {
		return os.SameFile(first, second)
	}
	return destination(a) == destination(b)
}

// destination is where a new file at a path would lie, after all links.
func destination(path string) string {
	const mostLinks = 40
	path, _ = filepath.Abs(path)
	for range mostLinks {
		if folder := filepath.Dir(path); folder != path {
			path = filepath.Join(resolveFolder(folder), filepath.Base(path))
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		path = resolve(filepath.Dir(path), target)
	}
	return path
}

// resolveFolder resolves the links in as much of a folder's path as exists.
func resolveFolder(folder string) string {
	if resolved, err := filepath.EvalSymlinks(folder); err == nil || filepath.Dir(folder) == folder {
		return resolved
	}
	return filepath.Join(resolveFolder(filepath.Dir(folder)), filepath.Base(folder))
}
