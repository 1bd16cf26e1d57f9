package device

// LineCounts is the exact traffic of one source line in one launch. A request is one instruction of one warp.
type LineCounts struct {
	File string
	Line int
	// Instructions counts PTX instructions, once for each warp that ran them.
	Instructions int64
	// GlobalBytes is what the lanes asked of global memory, each byte once for each request.
	GlobalRequests, GlobalBytes int64
	// Sectors counts the 32-byte sectors that the requests touched, and LeastSectors the fewest that could hold their bytes.
	Sectors, LeastSectors int64
	// BankConflicts counts the passes through shared memory beyond the fewest that the requests' words need.
	SharedRequests, BankConflicts int64
}
