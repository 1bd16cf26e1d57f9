package framework

import (
	"slices"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
)

// Ginkgo's preview forgets the specs and hooks that are outside every container, so they are noted as the package
// declares them, and declared again after it.
var (
	topLevel           []func()
	stopNotingTopLevel func()
)

func init() { stopNotingTopLevel = ginkgo.AddTreeConstructionNodeArgsTransformer(noteTopLevel) }

func noteTopLevel(kind types.NodeType, offset ginkgo.Offset, text string, args []any) (string, []any, []error) {
	again := slices.DeleteFunc(slices.Clone(args), func(arg any) bool { _, is := arg.(ginkgo.Offset); return is })
	if !slices.ContainsFunc(again, func(arg any) bool { _, is := arg.(types.CodeLocation); return is }) {
		again = append(again, types.NewCodeLocation(int(offset)))
	}
	declare := map[types.NodeType]func(){
		types.NodeTypeIt:               func() { ginkgo.It(text, again...) },
		types.NodeTypeBeforeEach:       func() { ginkgo.BeforeEach(again...) },
		types.NodeTypeJustBeforeEach:   func() { ginkgo.JustBeforeEach(again...) },
		types.NodeTypeAfterEach:        func() { ginkgo.AfterEach(again...) },
		types.NodeTypeJustAfterEach:    func() { ginkgo.JustAfterEach(again...) },
		types.NodeTypeReportBeforeEach: func() { ginkgo.ReportBeforeEach(again[0], again[1:]...) },
		types.NodeTypeReportAfterEach:  func() { ginkgo.ReportAfterEach(again[0], again[1:]...) },
	}[kind]
	if declare != nil {
		topLevel = append(topLevel, declare)
	}
	return text, args, nil
}

// previewSpecs lists the specs without running or losing any. It puts the start of a case before all hooks.
func previewSpecs(description string, config types.SuiteConfig) ginkgo.Report {
	stopNotingTopLevel()
	preview := ginkgo.PreviewSpecs(description, config)
	ginkgo.BeforeEach(suite.startCase)
	for _, declare := range topLevel {
		declare()
	}
	return preview
}
