package framework

import (
	"cmp"
	"slices"

	"github.com/onsi/ginkgo/v2"

	"github.com/kspec-go/kspec/internal/launch/devices"
)

// Requires skips the matrix's cases, with the reason, on a device that lacks any of the capabilities. Each is
// a least architecture such as "sm_90", "bfloat16" for arithmetic in that type, or an amount of GPU memory such as "16GiB".
func (s Sweep) Requires(capabilities ...string) Sweep {
	for _, capability := range capabilities {
		_, err := devices.ParseNeed(capability)
		s.err = cmp.Or(s.err, err)
	}
	s.needs = slices.Concat(s.needs, capabilities)
	return s
}

// Require is Sweep.Requires for one case, whose needs may depend on its point.
func (c *Case) Require(capabilities ...string) {
	for _, capability := range capabilities {
		need, err := devices.ParseNeed(capability)
		if err != nil {
			fail(unjudged(err).Error(), 1)
		}
		if lack := need.Lack(c.Device.Info()); lack != "" {
			ginkgo.Skip(lack, 1)
		}
	}
}
