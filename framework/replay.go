package framework

import (
	"fmt"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/kspec-go/kspec/internal/plain"
)

// replayPrefix starts the last line of a failure.
const replayPrefix = "\nreplay: "

// replay is a shell command that runs one case alone, from any folder of the suite's module. It leaves the run's reports as they are.
func (s *suiteState) replay(name, device string) string {
	focus := "^" + plain.Pattern(s.description+" "+name) + "$"
	return fmt.Sprintf("KSPEC_DEVICE=%s KSPEC_SEED=%d KSPEC_OUT= go test %s -run %s -ginkgo.focus %s",
		device, s.settings().Seed, testPackage(), plain.Quote("^"+s.test+"$"), plain.Quote(focus))
}

// testPackage is the arguments with which go test builds this program again.
var testPackage = sync.OnceValue(func() string {
	info, ok := debug.ReadBuildInfo()
	if !ok || strings.HasPrefix(info.Path, "command-line-arguments") {
		return "."
	}
	arguments := strings.TrimSuffix(info.Path, ".test")
	for _, setting := range info.Settings {
		if setting.Key == "-tags" {
			arguments = "-tags " + plain.Quote(setting.Value) + " " + arguments
		}
	}
	return arguments
})
