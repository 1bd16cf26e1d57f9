package kernels_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kspec-go/kspec/fixtures/saved"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/framework/gpu"
)

var _ = Describe("quantise", func() {
	ItConforms("../saved/quantise.cu", "--golden=../saved/quantise.npz")

	Matrix(Axis("file", "quantise.npz")).It("gives NumPy's integers", func(c *Case) {
		want, err := saved.Load("../saved/quantise.npz")
		Expect(err).NotTo(HaveOccurred())
		x, q, scale := want["x"], c.EmptyLike(want["q"]), c.EmptyLike(want["scale"])
		Expect(c.Launch(gpu.FromFile("../saved/quantise.cu"), Grid(x.Shape[0]), Block(32), x, q, scale, x.Shape[1], 127.0)).To(Succeed())
		Expect(q).To(BeBitIdenticalTo(want["q"]))
		Expect(scale).To(BeCloseTo(want["scale"]))
	})
})
