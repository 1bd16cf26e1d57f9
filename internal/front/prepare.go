package front

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"
)

// Prepare looks at a command line before it is parsed. It clears away what an earlier run left at the paths of the
// reports, so that none of that can be taken for this run's, even if a wrong flag ends it at once.
// It refuses a report that would replace any other file, and a value that would be dropped.
func Prepare(set *pflag.FlagSet, args []string) error {
	lenient := pflag.NewFlagSet("", pflag.ContinueOnError)
	lenient.SetOutput(io.Discard)
	lenient.ParseErrorsAllowlist.UnknownFlags = true
	lenient.AddFlagSet(set)
	set.VisitAll(func(flag *pflag.Flag) {
		if _, isMarked := flag.Annotations[beforeCommand]; isMarked {
			lenient.SetInterspersed(false)
		}
	})
	var reports []*reportFile
	var inputs []string
	var errs []error
	given := map[*pflag.Flag]string{}
	err := lenient.ParseAll(args, func(flag *pflag.Flag, value string) error {
		earlier, repeated := given[flag]
		given[flag] = value
		_, isList := flag.Annotations[repeatable]
		if repeated && value != earlier && !isList && flag.Value.Type() != "stringArray" {
			errs = append(errs, fmt.Errorf("--%s takes one value, but has both %q and %q", flag.Name, earlier, value))
		}
		_, takesNoFile := flag.Annotations[Choices]
		switch file, isReport := flag.Value.(*reportFile); {
		case value == "" && !takesNoFile:
			errs = append(errs, fmt.Errorf("--%s has an empty value", flag.Name))
		case !isReport:
			inputs = append(inputs, value)
		case !repeated || value != earlier:
			reports = append(reports, &reportFile{file.Format, value})
		}
		return nil
	})
	// The real parse reports any other error.
	if _, wantsHelp := given[set.Lookup("help")]; wantsHelp || errors.Is(err, pflag.ErrHelp) {
		return nil
	}
	return errors.Join(append(errs, claim(reports, append(inputs, lenient.Args()...)))...)
}

// Refuse returns an error if any of the named flags was given, since it can have no effect for the reason given.
func Refuse(set *pflag.FlagSet, reason string, names ...string) error {
	for _, name := range names {
		if set.Changed(name) {
			return fmt.Errorf("--%s has no effect %s", name, reason)
		}
	}
	return nil
}
