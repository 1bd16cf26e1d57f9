package result

// Cache is the state of a GPU's L2 cache at the start of each sample.
type Cache string

// The states of the cache. Counts have neither.
const (
	Cold Cache = "cold"
	Hot  Cache = "hot"
)

// Benchmark is several providers of one operation, measured side by side on the same data.
// It holds raw samples from a GPU, or exact counts from the emulator. Reports derive all statistics.
type Benchmark struct {
	Op    string `json:"op"`
	DType string `json:"dtype"`
	Shape string `json:"shape"`
	// Cache is empty where the benchmark has counts.
	Cache Cache `json:"cache,omitempty"`
	// Bytes is the least traffic possible: each input read once, and each output written once.
	Bytes int64 `json:"bytes"`
	// Bandwidth is the most that the GPU's memory can move, in bytes a second.
	Bandwidth int64 `json:"bandwidth,omitempty"`
	// Copy has the samples, in nanoseconds, of a device-to-device copy that moves Bytes, taken in the same turns.
	Copy      []int64       `json:"copy_ns,omitempty"`
	Providers []Measurement `json:"providers"`
}

// Measurement is what a benchmark found of one provider. It has samples or counts only if its status is Pass.
type Measurement struct {
	Provider string `json:"provider"`
	Status   Status `json:"status"`
	Reason   string `json:"reason,omitempty"`
	// Detail says what ran, such as the kernel's entry and launch.
	Detail string `json:"detail,omitempty"`
	// SourceHash starts the SHA-256 of the PTX that ran.
	SourceHash string `json:"source_hash,omitempty"`
	// Samples are in nanoseconds, in the order in which they were taken. Throttled counts those that were dropped.
	Samples   []int64 `json:"samples_ns,omitempty"`
	Throttled int     `json:"throttled,omitempty"`
	// Unsettled is true if sampling ended before it met its noise target.
	Unsettled bool         `json:"unsettled,omitempty"`
	Lines     []LineCounts `json:"lines,omitempty"`
}

// LineCounts is the counts of one source line.
type LineCounts struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Source string `json:"source,omitempty"`
	Counts
}

// SectorBytes is the unit in which global memory moves.
const SectorBytes = 32

// Counts is exact work and traffic. A request is one instruction of one warp.
type Counts struct {
	// Instructions counts PTX instructions, once for each warp that ran them.
	Instructions int64 `json:"instructions"`
	// GlobalBytes is what the lanes asked of global memory, each byte once for each request.
	GlobalRequests int64 `json:"global_requests,omitempty"`
	GlobalBytes    int64 `json:"global_bytes,omitempty"`
	// Sectors counts those that the requests touched, and LeastSectors the fewest that could hold their bytes.
	Sectors      int64 `json:"sectors,omitempty"`
	LeastSectors int64 `json:"least_sectors,omitempty"`
	// BankConflicts counts the passes through shared memory beyond the fewest that the requests need.
	SharedRequests int64 `json:"shared_requests,omitempty"`
	BankConflicts  int64 `json:"bank_conflicts,omitempty"`
}

// Total sums the counts of all lines.
func (m *Measurement) Total() Counts {
	var sum Counts
	for _, l := range m.Lines {
		sum.Instructions += l.Instructions
		sum.GlobalRequests += l.GlobalRequests
		sum.GlobalBytes += l.GlobalBytes
		sum.Sectors += l.Sectors
		sum.LeastSectors += l.LeastSectors
		sum.SharedRequests += l.SharedRequests
		sum.BankConflicts += l.BankConflicts
	}
	return sum
}
