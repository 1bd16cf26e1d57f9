package result

// ErrorMap is a small picture of a wrong output, seen as a matrix whose rows lie along its last axis.
type ErrorMap struct {
	Tensor string `json:"tensor"`
	// Shape is set if the map is of a larger trial than the finding's own, which has too few elements to show a pattern.
	Shape string `json:"shape,omitempty"`
	// FirstRow is 0 unless only a part of the output was compared. Rows and Cols are the extents of what the map covers.
	FirstRow int64 `json:"first_row,omitempty"`
	Rows     int64 `json:"rows"`
	Cols     int64 `json:"cols"`
	// Cells has a string for each of some equal bands of rows, with a digit for each band of columns.
	// The digit is the share of wrong elements in ninths, rounded up, so that 0 means none.
	Cells []string `json:"cells"`
	// ULPs counts the errors of that output.
	ULPs Histogram `json:"ulps,omitempty"`
}

// Histogram counts elements by their error. Its bins end at 0.5, 1, 2, 4, 8, 16, 64, 256, 2^10, 2^15 and 2^20 ULP,
// and then at infinity. Trailing zeros are left out.
type Histogram []int64

// Plus returns the sum of two histograms.
func (h Histogram) Plus(other Histogram) Histogram {
	if len(h) < len(other) {
		h, other = other, h
	}
	sum := append(Histogram(nil), h...)
	for bin, count := range other {
		sum[bin] += count
	}
	return sum
}

// Outcome counts the trials of a search at one shape, or in one band of sizes.
type Outcome struct {
	// Shapes is a shape such as "512x128", or a band such as "cols 33–128".
	Shapes string `json:"shapes"`
	Passed int    `json:"passed"`
	Failed int    `json:"failed,omitempty"`
}
