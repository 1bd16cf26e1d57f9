// Package framework is kspec's front for Ginkgo: a matrix of cases, launches that are checked, and matchers for tensors.
// It is meant to be dot-imported beside ginkgo and gomega.
//
//	func TestKernels(t *testing.T) { RunKernelSpecs(t, "my kernels") }
//
//	var tiled = gpu.FromFile("softmax_tiled.cu")
//
//	var _ = Describe("tiled softmax", func() {
//		Matrix(Shapes("512x128", "1823x781"), Tiles(4, 16), DTypes(fixtures.Floats...)).
//			It("matches the reference", func(c *Case) {
//				x := c.MakeTensor()
//				y := c.EmptyLike(x)
//				rows, cols := c.Shape[0], c.Shape[1]
//				Expect(c.Launch(tiled, Grid(CeilDiv(rows, c.Tile)), Block(256), x, y, rows, cols)).To(Succeed())
//				Expect(y).To(BeCloseTo(fixtures.Softmax(x)))
//			})
//	})
//
// KSPEC_DEVICE chooses the devices, KSPEC_SEED the data, and KSPEC_OUT the folder of the reports.
package framework
