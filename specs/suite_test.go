package specs_test

import (
	"testing"

	. "github.com/kspec-go/kspec/framework"
)

func TestSpecs(t *testing.T) {
	RunKernelSpecs(t, "kspec", ReportFolder("../out"), OptionalNVRTC())
}
