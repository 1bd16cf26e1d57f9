package gpu

import (
	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/launch"
)

// Out passes a tensor as an output, whatever it holds. It starts as garbage, and the kernel must write all of it.
func Out(t *fixtures.Tensor) any { return launch.Tensor{Tensor: t, Role: device.Output} }

// InOut passes a tensor that the kernel may read and change. A blank one starts as garbage, and what the kernel
// leaves unwritten stays garbage for later launches.
func InOut(t *fixtures.Tensor) any { return launch.Tensor{Tensor: t, Role: device.InOut} }

// Scratch passes working memory that starts with the tensor's values, or as garbage if it is blank.
// What the kernel leaves in it is dropped.
func Scratch(t *fixtures.Tensor) any { return launch.Tensor{Tensor: t, Role: device.Scratch} }

// Returns stands among the arguments of Call for the output that it makes.
func Returns(dtype fixtures.DType, shape ...int) any {
	return returned(func() *fixtures.Tensor { return fixtures.Empty(dtype, shape...) })
}

type returned func() *fixtures.Tensor

// roleAdvice has the faults that may only mean that a tensor was passed in the wrong role.
var roleAdvice = map[result.Kind]string{
	result.InputModified:   "if the kernel is meant to change it, pass it as gpu.InOut(t)",
	result.UnwrittenOutput: "if the kernel is meant to write only a part, pass it as gpu.InOut(t)",
}

func adviseOnRoles(findings []result.Finding) {
	for i, f := range findings {
		if advice := roleAdvice[f.Kind]; advice != "" {
			findings[i].Details = append(findings[i].Details, advice)
		}
	}
}
