package front

import (
	"fmt"
	"strings"

	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/plain"
)

// CheckCommand is the run.Replay of a shell.
func CheckCommand(file, device string, options check.Options) string {
	if strings.HasPrefix(file, "-") {
		file = "./" + file
	}
	return plain.Command(append([]string{"kspec", "check", file, "--device", device}, Args(options)...)...)
}

// Args are the flags that give the options, but for --save, which changes no result.
func Args(options check.Options) (args []string) {
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, flag, value)
			}
		}
	}
	add("--dtype", texts(options.DTypes)...)
	add("--shape", texts(options.Shapes)...)
	add("--input", texts(options.Inputs)...)
	add("--layout", texts(options.Layouts)...)
	add("--seed", fmt.Sprint(options.Seed))
	add("--set", directive.InEffect(options.Set)...)
	add("--against", options.Against)
	add("--golden", options.Golden...)
	add("-I", options.IncludePaths...)
	add("-D", options.Defines...)
	add("--link", options.Libraries...)
	add("--arch", options.Arch)
	if options.FastMath {
		args = append(args, "--fast-math")
	}
	if options.Thorough {
		args = append(args, "--thorough")
	}
	return args
}

func texts[T any](values []T) []string {
	list := make([]string, len(values))
	for i, value := range values {
		list[i] = fmt.Sprint(value)
	}
	return list
}
