package result

// Kind names a class of fault. Scripts rely on the spellings.
type Kind string

// Kinds that fail a case unless the user allows them.
const (
	Mismatch        Kind = "mismatch"
	UnwrittenOutput Kind = "unwritten-output"
	InputModified   Kind = "input-modified"
	OutOfBounds     Kind = "out-of-bounds"
	Misaligned      Kind = "misaligned"
	Race            Kind = "race"
	WarpLockstep    Kind = "warp-lockstep"
	Uninitialised   Kind = "uninitialised"
	DivergentSync   Kind = "divergent-sync"
	Hang            Kind = "hang"
	BadLaunch       Kind = "bad-launch"
	Assert          Kind = "assert"
	DeviceFault     Kind = "device-fault"
	IndexOverflow   Kind = "index-overflow"
	ProxyFence      Kind = "proxy-fence"
	BadCall         Kind = "bad-call"
)

// Kinds that only warn unless the user denies them.
const (
	SameValueRace    Kind = "same-value-race"
	Nondeterministic Kind = "nondeterministic"
	WeakTolerance    Kind = "weak-tolerance"
	NaNInput         Kind = "nan-input"
	Unstable         Kind = "unstable"
	Serialised       Kind = "serialised"
)

// Finding is one fault of a kernel, or one warning about it.
type Finding struct {
	Kind Kind `json:"kind"`
	// Warning is true when the finding does not fail its case.
	Warning bool `json:"warning,omitempty"`
	// Known is true for a fault that is only a warning because the run's baseline has it too.
	Known bool `json:"known,omitempty"`
	// File and Line locate the fault in the kernel's source. Line is 0 where no one line is to blame.
	File string `json:"file"`
	Line int    `json:"line"`
	// Message is one line that a person can act on.
	Message string `json:"message"`
	// Source is the text of the line at fault.
	Source string `json:"source,omitempty"`
	// Details are further lines: the thread, the tensor and index, the other access of a race.
	Details []string `json:"details,omitempty"`
	// Trigger is set by a search. Details repeat it in words.
	Trigger *Trigger `json:"trigger,omitempty"`
	// Errors shows where the elements of a mismatch lie.
	Errors *ErrorMap `json:"errors,omitempty"`
	// Replay is a command that runs the failing case alone.
	Replay string `json:"replay,omitempty"`
}
