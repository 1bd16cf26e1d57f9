package flags

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/internal/bench"
	"github.com/kspec-go/kspec/internal/bench/compare"
	"github.com/kspec-go/kspec/reporters"
)

const mostSamples = 100_000

// Sampling adds the flags that say how to time: --cache, --noise, --samples, --max-time and --min-clock.
func Sampling(set *pflag.FlagSet, policy *bench.Policy) {
	*policy = bench.DefaultPolicy()
	set.Func("cache", "the `state` of L2 before each sample: cold or hot (default cold)", func(text string) error {
		if policy.Hot = strings.EqualFold(text, "hot"); !policy.Hot && !strings.EqualFold(text, "cold") {
			return errors.New("it must be cold or hot")
		}
		return nil
	})
	Offer(set, "cache", "cold", "hot")
	percent(set, &policy.Noise, "noise", "sample until each median is known to this `percentage`", math.SmallestNonzeroFloat64)
	set.Func("samples", fmt.Sprintf("take at least this `number` of each kernel, if --max-time allows (default %d)", policy.Samples), func(text string) (err error) {
		if policy.Samples, err = strconv.Atoi(strings.TrimSpace(text)); err != nil || policy.Samples < 1 || policy.Samples > mostSamples {
			return fmt.Errorf("it must be a whole number from 1 to %d", mostSamples)
		}
		return nil
	})
	Offer[string](set, "samples")
	duration(set, &policy.Budget, "max-time", "sample each shape for at most this `time`", 1)
	percent(set, &policy.Clock, "min-clock", "drop samples taken under this `percentage` of the rated clock; 0 keeps all", -1)
}

// Shipped adds --kernel, which names shipped kernels to measure.
func Shipped(set *pflag.FlagSet, names *[]string) {
	List(set, names, "kernel", "measure these shipped `kernels`, as in fast,warp; softmax means all of its ladder",
		func(name string) (string, error) { return name, nil }, bench.ShippedNames()...)
}

// Comparison adds the flags that say what counts as a change: --threshold, --floor, --alpha, --any-device and --strict.
func Comparison(set *pflag.FlagSet, options *compare.Options) {
	*options = compare.Defaults()
	percent(set, &options.Effect, "threshold", "ignore changes up to this `percentage`", 0)
	duration(set, &options.Floor, "floor", "ignore changes up to this `time`", 0)
	percent(set, &options.Alpha, "alpha", "the chance over all cases, as a `percentage`, that noise passes the test", 0)
	set.BoolVar(&options.AnyDevice, "any-device", false, "compare results from different devices")
	set.BoolVar(&options.Strict, "strict", false, "exit 2 if a case is missing or too noisy")
}

// AddBenchmarks binds --csv, --benchstat, --svg and --png.
func (r *Reports) AddBenchmarks(set *pflag.FlagSet) {
	r.AddFormat(set, "csv", "write the statistics or counts to this `file` as CSV", reporters.BenchmarkCSV)
	r.AddFormat(set, "benchstat", "write the samples or counts to this `file` in Go's benchmark format", reporters.Benchstat)
	r.AddFormat(set, "svg", "plot the times to this `file` as SVG", reporters.PlotSVG)
	r.AddFormat(set, "png", "plot the times to this `file` as PNG", reporters.PlotPNG)
}

// percent binds a flag that sets a share. A typed 0 sets it to zero, for fields in which 0 means the default.
func percent(set *pflag.FlagSet, share *float64, name, usage string, zero float64) {
	set.Func(name, fmt.Sprintf("%s (default %g)", usage, 100**share), func(text string) error {
		value, err := strconv.ParseFloat(strings.Trim(text, " %"), 64)
		if err != nil || !(value >= 0 && value <= 100) {
			return errors.New("it must be a percentage from 0 to 100")
		}
		if *share = value / 100; value == 0 {
			*share = zero
		}
		return nil
	})
	Offer[string](set, name)
}

func duration(set *pflag.FlagSet, into *time.Duration, name, usage string, least time.Duration) {
	set.Func(name, fmt.Sprintf("%s (default %v)", usage, *into), func(text string) error {
		value, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
		if err != nil || value < 0 {
			return errors.New("it must be a time with its unit, as in 300ns, 0.5us or 2s")
		}
		*into = max(value, least)
		return nil
	})
	Offer[string](set, name)
}
