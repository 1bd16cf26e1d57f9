package compile

import (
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
