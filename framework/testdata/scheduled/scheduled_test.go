package scheduled_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"

	. "github.com/kspec-go/kspec/framework"
)

func TestScheduled(t *testing.T) { RunKernelSpecs(t, "scheduled") }

var _ = Describe("needs", func() {
	Matrix().Requires("SM_90", "bf16").It("what the emulator has", func(*Case) {})
	Matrix().Requires("16GiB").It("memory", func(*Case) {})
	Matrix(Axis("arch", "sm_80", "sm_100")).It("an architecture", func(c *Case) { c.Require(c.Value("arch").(string)) })
})

var _ = Describe("steps", Ordered, func() {
	Matrix(Axis("step", 1, 2, 3, 4, 5, 6, 7, 8)).It("run together", func(*Case) {})
})

var _ = Describe("long", func() {
	Matrix(Axis("step", 1, 2, 3)).It("run", func(c *Case) {
		if c.Int("step") == 2 {
			fmt.Println("waiting")
			<-c.Context().Done()
		}
	})
})

var prepared bool

var _ = BeforeEach(func() { prepared = true })

var _ = ReportAfterEach(func(spec SpecReport) {
	if spec.LeafNodeText == "at the top" {
		fmt.Println("reported", spec.State, spec.LeafNodeLocation.FileName)
	}
})

var _ = It("at the top", func() {
	if !prepared {
		Fail("the hook did not run")
	}
})
