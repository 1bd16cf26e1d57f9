package devices

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
)

// Need is a capability that a case asks of its device.
type Need struct {
	text   string
	arch   int
	memory float64
	// exact rules out later architectures too.
	exact bool
}

// bfloat16Arch is the first architecture with arithmetic in that type.
const bfloat16Arch = 80

var (
	archPattern   = regexp.MustCompile(`^sm_?(\d{2,3})(a?)$`)
	memoryPattern = regexp.MustCompile(`^(\d+(?:\.\d+)?) *([mg]i?b)$`)
	memoryUnits   = map[string]float64{"mb": 1e6, "gb": 1e9, "mib": 1 << 20, "gib": 1 << 30}
)

// ParseNeed reads a least architecture such as sm_90, an exact one such as sm_90a, bfloat16, or an amount
// of memory such as 16GiB.
func ParseNeed(text string) (Need, error) {
	text = strings.TrimSpace(text)
	lower := strings.ToLower(text)
	if match := archPattern.FindStringSubmatch(lower); match != nil {
		arch, _ := strconv.Atoi(match[1])
		if match[2] != "" {
			return Need{text: fmt.Sprintf("sm_%da", arch), arch: arch, exact: true}, nil
		}
		return Need{text: fmt.Sprintf("sm_%d or later", arch), arch: arch}, nil
	}
	if match := memoryPattern.FindStringSubmatch(lower); match != nil {
		amount, _ := strconv.ParseFloat(match[1], 64) // Too many digits give infinity, which no GPU has.
		return Need{text: text + " of memory", memory: amount * memoryUnits[match[2]]}, nil
	}
	if dtype, err := fixtures.ParseDType(lower); err == nil && dtype == fixtures.BFloat16 {
		return Need{text: fmt.Sprintf("bfloat16 (sm_%d or later)", bfloat16Arch), arch: bfloat16Arch}, nil
	}
	return Need{}, fmt.Errorf("%q is not a capability; name an architecture such as sm_90, bfloat16, or memory such as 16GiB", text)
}

// Lack says why a device does not meet the need, or is "" if it does. The emulator has no memory of its own to offer.
func (n Need) Lack(d result.Device) string {
	var has string
	switch {
	case d.Arch < n.arch, n.exact && d.Arch > n.arch:
		has = fmt.Sprintf("%s is sm_%d", d.ID, d.Arch)
	case float64(d.Memory) >= n.memory:
		return ""
	case d.ID == Emulator:
		has = "this is the emulator"
	default:
		has = fmt.Sprintf("%s has %.1f GiB", d.ID, float64(d.Memory)/(1<<30))
	}
	return fmt.Sprintf("needs a GPU with %s: %s", n.text, has)
}
