package conforms_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"

	. "github.com/kspec-go/kspec/framework"
)

func TestConforms(t *testing.T) { RunKernelSpecs(t, "conforms", OptionalNVRTC()) }

const kernels = "../../../internal/cli/testdata/kernels/"

var _ = Describe("add", func() {
	ItConforms(kernels + "right.ptx")
	ItConforms(kernels+"wrong.ptx", "--input", "randn")
	ItConforms(kernels + "right.cu")
})

var _ = It("is plain", Label("plain"), func() {})
