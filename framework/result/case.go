package result

// Status is the verdict on a case.
type Status string

// The statuses. Scripts rely on the spellings.
const (
	Pass Status = "pass"
	Fail Status = "fail"
	Skip Status = "skip"
	// Error is for a case that was not judged, or not finished. It neither clears the kernel nor blames it.
	Error Status = "error"
)

// Case is one test on one device. Name and Device identify it.
type Case struct {
	Name   string `json:"name"`
	Device string `json:"device"`
	Status Status `json:"status"`
	// Pool is "cuda:all" if Device is whichever GPU of its machine was free.
	Pool string `json:"pool,omitempty"`
	// Reason says why the case was skipped or not judged, or how it failed if it has no finding.
	Reason string `json:"reason,omitempty"`
	// Cause is the error behind Reason, for errors.Is. It is not saved.
	Cause error `json:"-"`
	// Kernel names what was tested. Reports group cases by it.
	Kernel string `json:"kernel,omitempty"`
	// File and Line are where the case is declared, or where an assertion of its spec failed.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Axes place the case in its matrix, such as "dtype": "float16".
	Axes     map[string]string `json:"axes,omitempty"`
	Seconds  Number            `json:"seconds,omitempty"`
	Findings []Finding         `json:"findings"`
	// Accuracy has an entry for each output that was compared with a reference.
	Accuracy []Accuracy `json:"accuracy,omitempty"`
	// Search is set if the case is a check, which looks for the input that breaks a kernel.
	Search *Search `json:"search,omitempty"`
	// Benchmark is set if the case timed or counted kernels, and Comparison if it compared two such results.
	Benchmark  *Benchmark  `json:"benchmark,omitempty"`
	Comparison *Comparison `json:"comparison,omitempty"`
	// Compiler is set if the case compiled CUDA source.
	Compiler *Compiler `json:"compiler,omitempty"`
	// Printed is the output of device printf.
	Printed string `json:"printed,omitempty"`
	// Replay is a command that runs the case alone.
	Replay string `json:"replay,omitempty"`
}

// Compiler says how a kernel's source became PTX.
type Compiler struct {
	Version string   `json:"version"`
	Flags   []string `json:"flags,omitempty"`
	// Entry is the kernel that ran, as C++ writes it.
	Entry string `json:"entry,omitempty"`
	// Stubbed lists the included headers that a stub replaced, as they are missing or are for the host.
	Stubbed []string `json:"stubbed,omitempty"`
	// Omitted has the file and line of device code that the kernel does not use, and that did not compile.
	Omitted []string `json:"omitted,omitempty"`
}

// Accuracy measures one output against its reference. ULPs are units in the last place of the output's type.
type Accuracy struct {
	DType    string `json:"dtype"`
	Elements int64  `json:"elements"`
	MaxULP   Number `json:"max_ulp"`
	MeanULP  Number `json:"mean_ulp"`
	P99ULP   Number `json:"p99_ulp"`
	// BoundUsed is the greatest error of an element as a share of its bound. Above 1 the output is wrong.
	BoundUsed Number `json:"bound_used"`
	// ULPs counts the elements by their error.
	ULPs Histogram `json:"ulps,omitempty"`
	// NotCompared counts, by reason, the elements that are not among Elements.
	NotCompared map[string]int64 `json:"not_compared,omitempty"`
}
