package flags

import (
	"os"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/internal/run/shard"
)

// Split is --shard and --lane. The zero value leaves both to the environment.
type Split struct {
	// given has the flags' values, by the variables that they override.
	given map[string]string
}

// Add binds the flags.
func (s *Split) Add(set *pflag.FlagSet) {
	s.given = map[string]string{}
	set.Func("shard", "run only part `I/N` of the cases, from 1 (default $KSPEC_SHARD)", func(text string) error {
		s.given["KSPEC_SHARD"] = text
		_, err := shard.Parse(text)
		return err
	})
	Offer[string](set, "shard")
	set.Func("lane", "the `name` of this kind of machine in a merged report (default $KSPEC_LANE)", func(text string) error {
		s.given["KSPEC_LANE"] = text
		return nil
	})
	Offer[string](set, "lane")
}

// New starts the split of one run.
func (s *Split) New() (*shard.Split, error) {
	return shard.FromEnvironment(func(name string) string {
		if text, given := s.given[name]; given {
			return text
		}
		return os.Getenv(name)
	})
}
