package front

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
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/run"
)

const mostSamples = 100_000

// Bench is the flags of bench and tune, as commands and as magics, but for those of the settings.
type Bench struct {
	Options check.Options
	Reports *Reports
	// Counts is true if the emulator's counts are wanted in place of times.
	Counts, Tune bool

	set     *pflag.FlagSet
	policy  bench.Policy
	shipped []string
	quick   bool
}

// NewBench binds the flags.
func NewBench(set *pflag.FlagSet, tune bool) *Bench {
	b := &Bench{set: set, Tune: tune}
	if tune {
		set.BoolVar(&b.quick, "quick", false, "leave out the search on the emulator")
	} else {
		set.BoolVar(&b.Counts, "counts", false, "count traffic and instructions on the emulator, even where there is a GPU")
		List(set, &b.shipped, "kernel", "measure these shipped `kernels`, as in fast,warp; softmax means all of its ladder",
			func(name string) (string, error) { return name, nil }, run.ShippedNames()...)
	}
	Kernel(set, &b.Options)
	sampling(set, &b.policy)
	b.Reports = NewReports(set, Results, BenchmarkFormats...)
	return b
}

// HasShipped reports whether shipped kernels were named.
func (b *Bench) HasShipped() bool { return len(b.shipped) > 0 }

// Cases sets the user's kernels beside the shipped ones.
func (b *Bench) Cases(kernels []*check.Case, replay run.Replay) ([]*bench.Case, error) {
	var errs []error
	if b.set.Changed("counts") && b.Counts {
		errs = append(errs, Refuse(b.set, "with --counts, which takes no times",
			"cache", "noise", "samples", "max-time", "min-clock", "svg", "png"))
	}
	if len(kernels) == 0 {
		errs = append(errs, Refuse(b.set, "on the shipped kernels, which are compiled already",
			"set", "include", "define", "link", "arch", "fast-math"))
	}
	matrix := run.Matrix{
		Kernels: kernels, Shipped: b.shipped, DTypes: b.Options.DTypes, Shapes: b.Options.Shapes, Seed: b.Options.Seed,
		Small: b.Counts, Screen: b.Tune && !b.quick, Replay: replay,
	}
	cases, err := matrix.Cases()
	return cases, errors.Join(append(errs, err)...)
}

// Loop is the run that the flags ask for.
func (b *Bench) Loop(devices *run.Devices, progress run.Progress) run.Benchmarks {
	return run.Benchmarks{Devices: devices, Policy: b.policy, Tune: b.Tune, Progress: progress}
}

// Args are the flags that decide the results.
func (b *Bench) Args() []string {
	return append(Args(b.Options), fmt.Sprintf("kernel=%q quick=%t %+v", b.shipped, b.quick, b.policy))
}

// sampling adds the flags that say how to time: --cache, --noise, --samples, --max-time and --min-clock.
func sampling(set *pflag.FlagSet, policy *bench.Policy) {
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

// Thresholds adds the flags that say what counts as a change: --threshold, --floor, --alpha, --any-device and --strict.
func Thresholds(set *pflag.FlagSet, options *compare.Options) {
	*options = compare.Defaults()
	percent(set, &options.Effect, "threshold", "ignore changes up to this `percentage`", 0)
	duration(set, &options.Floor, "floor", "ignore changes up to this `time`", 0)
	percent(set, &options.Alpha, "alpha", "the chance over all cases, as a `percentage`, that noise passes the test", 0)
	set.BoolVar(&options.AnyDevice, "any-device", false, "compare results from different devices")
	set.BoolVar(&options.Strict, "strict", false, "exit 2 if a case is too noisy to tell")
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
