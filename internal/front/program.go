package front

import (
	"context"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/host"
	"github.com/kspec-go/kspec/internal/host/machine"
)

// The limits of a run whose flags set none.
const (
	defaultMemory  = 8 << 30
	defaultTimeout = 30 * time.Minute
)

// Program is the flags of `kspec run` and ItRuns, but for those of the reports.
type Program struct {
	Options host.Options
	// Baseline is the path of the results whose findings are known already, or "".
	Baseline string
}

// NewProgram binds the flags. They end at the first word that is none, since the rest are the program's.
func NewProgram(set *pflag.FlagSet) *Program {
	p := &Program{Options: host.Options{Memory: defaultMemory}}
	options := &p.Options
	set.StringArrayVarP(&options.Includes, "include", "I", nil, "look for headers in this `folder`")
	set.StringArrayVarP(&options.Defines, "define", "D", nil, "define the macro `NAME[=VALUE]`")
	Offer[string](set, "define")
	set.Func("arch", "compile for this `architecture`, as in sm_80 (default sm_90a)", func(text string) error {
		arch, suffix, err := compile.ParseArch(text)
		options.Arch = "sm_" + strconv.Itoa(arch) + suffix
		return err
	})
	Offer(set, "arch", "sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_90a")
	set.BoolVar(&options.AllConfigs, "all-configs", false, "check every configuration of a kernel that Triton autotunes")
	set.Func("memory", "let allocations take this `size` together (default 8GiB)", func(text string) (err error) {
		options.Memory, err = parseSize(text)
		return err
	})
	Offer[string](set, "memory")
	set.DurationVar(&options.Timeout, "timeout", defaultTimeout, "stop after this `time`, as in 90s, or never if it is 0")
	Offer[string](set, "timeout")
	bindBaseline(set, &p.Baseline)
	set.SetInterspersed(false)
	annotate(set, "baseline", beforeCommand)
	return p
}

var sizePattern = regexp.MustCompile(`^(\d{1,6}(?:\.\d+)?) ?([kmg])(?:i?b)?$`)

func parseSize(text string) (int64, error) {
	match := sizePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return 0, errors.New("it must be a size such as 512MiB or 16GiB")
	}
	count, err := strconv.ParseFloat(match[1], 64)
	return int64(count * map[string]float64{"k": 1 << 10, "m": 1 << 20, "g": 1 << 30}[match[2]]), err
}

// Console is where a command reads and writes. Progress may be nil.
type Console struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Progress       func(machine.Progress)
}

// Run runs a command, or a .cu file, with its arguments.
func (p *Program) Run(ctx context.Context, args []string, console Console) (report *result.Report, err error) {
	if p.Options.Timeout < 0 {
		return nil, errors.New("--timeout cannot be negative")
	}
	if p.Options.Known, err = readBaseline(p.Baseline); err != nil {
		return nil, err
	}
	if file, isFile := console.Stdout.(pipe); isFile {
		// The command must see the terminal itself.
		console.Stdout = file.file
	}
	return host.Run(ctx, host.Command{
		Args: args, Options: p.Options, Clients: clients(),
		Stdin: console.Stdin, Stdout: console.Stdout, Stderr: console.Stderr, Progress: console.Progress,
	}), nil
}
