package runs_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/framework/result"
)

func TestRuns(t *testing.T) { RunKernelSpecs(t, "runs", OptionalNVRTC()) }

const streams = "../../../examples/streams.cu"

var _ = Describe("streams", func() {
	ItRuns("-DWAIT=1", streams)
	Matrix(Constant("WAIT", 1)).It("copies its result", func(c *Case) { Expect(c.Run(streams)).To(Succeed()) })
	Matrix().It("races", func(c *Case) { Expect(c.Run(streams)).To(HaveFinding(result.Race)) })
})

var _ = Describe("fail", func() {
	ItRuns(streams)
	ItRuns("own.cu")
})

var _ = Describe("error", func() {
	ItRuns("--", "true")
	ItRuns("--wrong", "true")
})
