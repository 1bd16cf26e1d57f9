package compile

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var archPattern = regexp.MustCompile(`^(?:sm_?|compute_)?([1-9]\d?)\.?(\d)([af]?)$`)

// ParseArch reads an architecture as nvcc or PyTorch spell it, such as sm_90a, compute_80 or 8.6, for a Request.
func ParseArch(text string) (arch int, suffix string, err error) {
	match := archPattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return 0, "", fmt.Errorf("%q is not an architecture such as sm_80 or sm_90a", text)
	}
	arch, err = strconv.Atoi(match[1] + match[2])
	return arch, match[3], err
}

const hopper = 90

// hopperOnlyPattern finds the instructions that sm_90a has and sm_90 lacks, and the macros that tell the two apart.
var hopperOnlyPattern = regexp.MustCompile(
	`\b(?:wgmma\.|setmaxnreg|tensormap[._]replace|__CUDA_ARCH_FEAT_SM90_ALL|__CUDA_ARCH_SPECIFIC__)`)

// architecture is what NVRTC compiles some code for.
func architecture(request Request, code string) string {
	arch, suffix := cmp.Or(request.Arch, DefaultArch), request.ArchSuffix
	if arch == hopper && !request.ExactArch && hopperOnlyPattern.MatchString(code) {
		suffix = "a"
	}
	return fmt.Sprintf("compute_%d%s", arch, suffix)
}
