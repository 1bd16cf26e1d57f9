package specs_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/kernels"
	"github.com/kspec-go/kspec/kernels/faulty"
)

// Every kernel here is safe on a real GPU: each ends by itself.
var _ = Describe("a faulty kernel", Label("faulty"), func() {
	vectors := Matrix(Shapes("1", "1000"), DTypes(fixtures.Float32))

	add := func(c *Case, fault faulty.Add) error {
		_, err := fault.Forward(c.Context(), c.Device, c.MakeTensor(), c.MakeTensor())
		return err
	}

	vectors.It("is caught leaving an element unwritten", func(c *Case) {
		Expect(add(c, faulty.UnwrittenOutput)).To(HaveFinding(result.UnwrittenOutput))
	})

	vectors.It("is caught changing its input", func(c *Case) {
		Expect(add(c, faulty.ModifiedInput)).To(HaveFinding(result.InputModified))
	})

	vectors.It("is caught writing one element too many", func(c *Case) {
		Expect(add(c, faulty.WritePastEnd)).To(HaveFinding(result.OutOfBounds))
	})

	Matrix(Shapes("1000"), DTypes(fixtures.Float32)).It("is caught racing in shared memory", func(c *Case) {
		if !c.Emulated() {
			Skip("needs the emulator: a GPU does not show races")
		}
		Expect(add(c, faulty.SharedRace)).To(HaveFinding(result.Race))
	})

	// On a GPU the first two end the worker, and the next launch gets a new one.
	Describe("leaves the device fit for the next", Label("recovery", "kernel:add"), func() {
		point := Matrix(Shapes("1000"), DTypes(fixtures.Float32))
		spin := gpu.FromFile("testdata/spin.ptx")

		expectToWork := func(c *Case) {
			GinkgoHelper()
			a, b := c.MakeTensor(), c.MakeTensor()
			Expect(kernels.Add(256).Forward(c.Context(), c.Device, a, b)).To(BeBitIdenticalTo(fixtures.Add(a, b)))
		}

		point.It("after an illegal address", func(c *Case) {
			Expect(add(c, faulty.WildAddress)).To(HaveFinding(result.OutOfBounds, result.DeviceFault))
			expectToWork(c)
		})

		point.It("after a time-out", func(c *Case) {
			Expect(c.Launch(spin, Grid(1), Block(1), gpu.Timeout(200*time.Millisecond), 10*time.Second)).To(TimeOut())
			expectToWork(c)
		})

		point.It("after a launch that the hardware refuses", func(c *Case) {
			Expect(c.Launch(spin, Grid(1), Block(2048), 0)).To(HaveFinding(result.BadLaunch))
			expectToWork(c)
		})
	})
})
