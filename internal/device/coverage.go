package device

// Coverage says which parts of a kernel a launch reached. Launches of one entry give slices of the same length and order.
type Coverage struct {
	Lines      []LineCoverage
	Conditions []ConditionCoverage
}

// LineCoverage is one line of the user's source that has instructions.
type LineCoverage struct {
	File    string
	Line    int
	Reached bool
}

// ConditionCoverage is one integer comparison, or one branch.
type ConditionCoverage struct {
	File string
	Line int
	// True and False tell which outcomes any thread saw.
	True, False bool
	// OfArguments is set for a comparison whose operands follow from the kernel's arguments and the launch's
	// extents alone. Left and Right are then their values, if it was reached, so that a search can solve for the other outcome.
	OfArguments bool
	Left, Right int64
}
