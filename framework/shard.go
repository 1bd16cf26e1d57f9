package framework

import (
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/kspec-go/kspec/internal/plain"
)

// keepShard narrows the plan, and Ginkgo's focus, to the specs of this shard.
func (s *suiteState) keepShard(preview ginkgo.Report, config *types.SuiteConfig) {
	split := s.settings().Split
	if split.Shard.Count == 0 {
		return
	}
	var patterns []string
	for _, spec := range preview.SpecReports.WithLeafNodeType(types.NodeTypeIt) {
		text := spec.FullText()
		if !s.planned[text] {
			continue
		}
		name := s.nameOf(spec)
		group := name
		if spec.IsInOrderedContainer {
			// Such specs may depend on those before them.
			group = spec.ContainerHierarchyTexts[0]
		}
		if s.planned[text] = split.TakeWith(name, group); s.planned[text] {
			patterns = append(patterns, plain.Pattern(text))
		}
	}
	// Sorted alternatives share their prefixes, which keeps a long pattern quick. The user's filters are in the plan already.
	slices.Sort(patterns)
	config.FocusStrings = []string{"^" + plain.Pattern(s.description+" ") + "(?:" + strings.Join(patterns, "|") + ")$"}
	// Another shard may have all the specs, or all that are not skipped. The merge fails if no shard ran any.
	config.FailOnEmpty = len(patterns) == 0 && !split.Idle()
}
