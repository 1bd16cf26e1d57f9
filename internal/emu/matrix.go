package emu

// matrixUnit performs the steps in which a whole warp works on matrices.
type matrixUnit struct{ warp *warp }

func newMatrixUnit(w *warp) matrixUnit { return matrixUnit{warp: w} }

// start prepares it for another block.
func (u *matrixUnit) start() {}

// perform returns false if it has parked the lanes.
func (u *matrixUnit) perform(at int, lanes uint32) bool { return true }

// finish is called when the last lane of the warp exits.
func (u *matrixUnit) finish() {}
