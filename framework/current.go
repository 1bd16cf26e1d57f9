package framework

import (
	"context"
	"fmt"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/launch"
	"github.com/kspec-go/kspec/internal/plain"
)

// CurrentCase is the case of the running spec. With it a BeforeEach can make fixtures that depend on the point and the
// device, and an AfterEach or a DeferCleanup can check them. What those launch and compare counts for the case.
func CurrentCase() *Case {
	ginkgo.GinkgoHelper()
	r := suite.current.Load()
	if r == nil {
		ginkgo.Fail("CurrentCase needs a running spec of a Matrix; call it in a BeforeEach of a container whose specs all have one")
	}
	return r.open()
}

// declaredCase is what a matrix says of one of its specs.
type declaredCase struct {
	point  Point
	device string
	needs  []string
}

// runningCase lasts from before a spec's first BeforeEach until after its last clean-up.
type runningCase struct {
	declaredCase
	ledger *ledger
	ctx    context.Context
	cancel context.CancelCauseFunc
	// opened is set once the device is open, and has what the case needs.
	opened *Case
}

// declareCase lets the suite find a case by the name of its spec, which has text as its own part.
func (s *suiteState) declareCase(text string, c declaredCase) {
	// The bodies of containers run only once the suite has started. A spec that comes earlier is outside them all.
	if s.devices != nil {
		containers := ginkgo.CurrentTreeConstructionNodeReport().ContainerHierarchyTexts
		text = types.SpecReport{ContainerHierarchyTexts: containers, LeafNodeText: text}.FullText()
	}
	s.cases[text] = c
}

// startCase is the first BeforeEach of every spec.
func (s *suiteState) startCase() {
	spec := ginkgo.CurrentSpecReport()
	declared, isCase := s.cases[spec.FullText()]
	if !isCase {
		return
	}
	r := &runningCase{declaredCase: declared, ledger: &ledger{replay: s.replay(s.identify(spec)), origins: map[*fixtures.Tensor]origin{}}}
	r.ctx, r.cancel = context.WithCancelCause(context.Background())
	s.current.Store(r)
	ginkgo.DeferCleanup(r.end)
}

func (r *runningCase) open() *Case {
	if r.opened != nil {
		return r.opened
	}
	dev, err := suite.devices[r.device]()
	if err != nil {
		suite.lackDevice(r.device, err)
	}
	r.ledger.devices = []result.Device{dev.Info()}
	c := &Case{Point: r.point, Device: (*gpu.Device)((*launch.Handle)(dev).Watch(r.launched)), Seed: suite.settings().Seed, ctx: r.ctx}
	c.Require(r.needs...)
	r.opened = c
	return c
}

func (r *runningCase) launched(record launch.Record) {
	suite.skipIfExcused(record.Err)
	for line := range strings.Lines(plain.Text(record.Printed)) {
		// The mark stops a CI runner from taking a line for a command.
		fmt.Fprintln(ginkgo.GinkgoWriter, "|", strings.TrimSuffix(line, "\n"))
	}
	r.ledger.launched(record)
}

// runBody is a matrix's It.
func runBody(ctx context.Context, body func(*Case)) {
	r := suite.current.Load()
	if r == nil {
		ginkgo.AbortSuite("the specs of a Matrix need RunKernelSpecs in place of RunSpecs")
	}
	defer context.AfterFunc(ctx, func() { r.cancel(context.Cause(ctx)) })()
	body(r.open())
	r.refuseDroppedErrors()
}

func (r *runningCase) refuseDroppedErrors() {
	if message := r.ledger.unexpected(); message != "" {
		fail(message)
	}
}

func (r *runningCase) end() {
	defer func() {
		r.cancel(nil)
		suite.current.Store(nil)
		sendResults(r.ledger.close())
	}()
	if ginkgo.CurrentSpecReport().State == types.SpecStatePassed {
		r.refuseDroppedErrors()
	}
}
