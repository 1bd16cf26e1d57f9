package program

// Matrix describes a step that a whole warp performs on matrices.
type Matrix struct{}
