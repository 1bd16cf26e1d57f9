package check

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kspec-go/kspec/internal/check/saved"
	"github.com/kspec-go/kspec/internal/directive"
)

// listSaved returns, for each saved case, the cases of the source that have its dtype.
func listSaved(name, text string, options Options) (all []*Case, err error) {
	if len(options.Shapes)+len(options.Inputs) > 0 || options.Against != "" {
		return nil, errors.New("--golden gives the shapes, the inputs and the expected outputs, so it does not go with --shape, --input or --against")
	}
	opened, err := saved.Open(options.Golden)
	if err != nil {
		return nil, fmt.Errorf("--golden: %w", err)
	}
	for _, one := range opened {
		options.Golden, options.define = one.Paths, one.Define
		cases, err := ListSource(name, text, options)
		if unknown, ok := errors.AsType[*directive.UnknownError](err); ok && unknown.What == "name" {
			err = fmt.Errorf("%w (%s has %s)", err, one.Path(), one.Listing())
		}
		if err != nil {
			return nil, err
		}
		for _, c := range cases {
			c.saved, err = one.Fit(c.directive.Op, c.directive.DTypes)
			if err != nil && c.chosen {
				err = fmt.Errorf("%w; if the case is for another of the file's kernels, choose that with --set kernel=NAME", err)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.directive.Place(), err)
			}
			if c.saved.DType == c.dtype {
				c.Name, c.Axes["golden"] = fmt.Sprintf("%s golden=%s]", strings.TrimSuffix(c.Name, "]"), one.Path()), one.Path()
				all = append(all, c)
			}
		}
	}
	return all, nil
}

var unsafeInName = regexp.MustCompile(`[^\w.=]+`)

// saveFailure keeps the tensors of the failing trial, if the options ask for that, and says so in its findings.
func (c *Case) saveFailure(ctx context.Context, a attempt) {
	failure := a.failure()
	if failure == nil || c.options.SaveDir == "" {
		return
	}
	// The checksum keeps apart files of one name in different folders.
	name := fmt.Sprintf("%s%s %s %08x",
		filepath.Base(c.File), strings.TrimPrefix(c.Name, c.File), a.runner.Device.Info().ID, crc32.ChecksumIEEE([]byte(c.Name)))
	path := filepath.Join(c.options.SaveDir, unsafeInName.ReplaceAllString(name, "-")+".safetensors")
	note := "saved: " + path
	if err := saved.Save(ctx, path, c.Name, a.runner, failure.Trial, c.saved); err != nil {
		path, note = "", "not saved: "+err.Error()
	}
	for i := range failure.Findings {
		f := &failure.Findings[i]
		f.Trigger.Saved, f.Details = path, append(f.Details, note)
	}
}
