// Package front has what the command line, notebooks and specs share: their flags and settings, the commands that
// replay a finding, and the files and annotations that a run leaves. It needs neither cobra nor Ginkgo.
package front

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// Choices is the key of the annotation that lists a flag's usual values. A flag that has it does not take a file.
const Choices = "kspec_choices"

// repeatable is the key of the annotation of a flag whose values add up.
const repeatable = "kspec_repeatable"

// beforeCommand is the key of an annotation in a set of flags that a command line of another program follows.
const beforeCommand = "kspec_before_command"

// Offer notes the values that completion offers for a flag.
func Offer[T any](set *pflag.FlagSet, name string, values ...T) {
	annotate(set, name, Choices, texts(values)...)
}

func annotate(set *pflag.FlagSet, name, key string, values ...string) {
	if err := set.SetAnnotation(name, key, values); err != nil {
		panic(err)
	}
}

// Complete returns the values of a flag that continue what was typed, which may be a comma list.
func Complete(flag *pflag.Flag, typed string) []string {
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	var choices []string
	for _, choice := range flag.Annotations[Choices] {
		if strings.HasPrefix(earlier+choice, typed) && !slices.Contains(strings.Split(earlier, ","), choice) {
			choices = append(choices, earlier+choice)
		}
	}
	return choices
}

// List adds a flag that may be repeated, and whose value is a comma list. Repeated values count once.
func List[T any](set *pflag.FlagSet, into *[]T, name, usage string, parse func(string) (T, error), choices ...T) {
	set.Func(name, usage, func(text string) error {
		for part := range strings.SplitSeq(text, ",") {
			value, err := parse(strings.TrimSpace(part))
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(*into, func(old T) bool { return fmt.Sprint(old) == fmt.Sprint(value) }) {
				*into = append(*into, value)
			}
		}
		return nil
	})
	Offer(set, name, choices...)
	annotate(set, name, repeatable)
}
