package directive

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
)

// SavedUse is what a directive with the key outputs, in place of op, asks of a saved case.
type SavedUse struct {
	// Args has the names in args, in order, and Names those in all the keys.
	Outputs, Args, Names []string
	// DTypes is nil unless the directive or the user names some.
	DTypes []fixtures.DType
	// Typed has the tensors that args gives a dtype, as in q:int8.
	Typed map[string]fixtures.DType
}

// Saved makes an operation of a saved case, with the further numbers that expressions may use.
type Saved func(SavedUse) (fixtures.Operation, map[string]int64, error)

const outputsKey = "outputs"

var wordPattern = regexp.MustCompile(`\b[A-Za-z_][\w.]*`)

// savedOperation turns the key outputs into the keys op and dtypes.
func (r *reader) savedOperation(fields []field) ([]field, error) {
	switch {
	case lookup(fields, outputsKey) == "":
		return fields, nil
	case lookup(fields, "op") != "":
		return nil, errors.New("outputs is for a kernel with no op; give only one of the two")
	case r.in.Saved == nil:
		return nil, errors.New("outputs needs the tensors' shapes; declare them, as in x[rows,cols] y[rows], or give a saved case with --golden")
	}
	use, err := r.savedUse(fields)
	if err != nil {
		return nil, err
	}
	op, numbers, err := r.in.Saved(use)
	if err != nil {
		return nil, err
	}
	r.in.Operations, r.Numbers = []fixtures.Operation{op}, numbers
	r.names = append(r.names, slices.Sorted(maps.Keys(numbers))...)
	fields = slices.DeleteFunc(fields, func(f field) bool { return slices.Contains([]string{outputsKey, "op", "dtypes"}, f.key) })
	return append(fields, field{key: "op", value: op.Name}, field{key: "dtypes", value: op.DTypes[0].String()}), nil
}

func (r *reader) savedUse(fields []field) (use SavedUse, err error) {
	if use.Outputs, err = splitList(lookup(fields, outputsKey)); err != nil {
		return use, fmt.Errorf("%s: %w", outputsKey, err)
	}
	use.Outputs, use.DTypes = distinct(use.Outputs), r.in.DTypes
	if text := lookup(fields, "dtypes"); text != "" {
		if use.DTypes, err = list(text, fixtures.ParseDType); err != nil {
			return use, fmt.Errorf("dtypes: %w", err)
		}
	}
	use.Typed = map[string]fixtures.DType{}
	for i, f := range fields {
		if f.key == "args" {
			for _, match := range typedTensorPattern.FindAllStringSubmatch(f.value, -1) {
				// What is no dtype belongs to an expression with ?:, or is reported as one.
				if dtype, err := fixtures.ParseDType(match[2]); err == nil {
					use.Typed[match[1]], fields[i].value = dtype, strings.Replace(fields[i].value, match[0], match[1], 1)
				}
			}
		}
		words := wordPattern.FindAllString(f.value, -1)
		if use.Names = append(use.Names, words...); strings.EqualFold(f.key, "args") {
			use.Args = words
		}
	}
	return use, nil
}
