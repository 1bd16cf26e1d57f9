package result

// Trend is how one provider changed from one run to another.
type Trend string

// The trends. Scripts rely on the spellings.
const (
	Faster   Trend = "faster"
	Slower   Trend = "slower"
	Same     Trend = "same"
	TooNoisy Trend = "too noisy"
	// Missing is for what only the old run measured, and Added for what only the new one did.
	Missing Trend = "missing"
	Added   Trend = "added"
	// Broken is for a provider that the new run found wrong, or could not measure as the old one did.
	Broken Trend = "broken"
)

// Comparison is one provider of one benchmark in two runs.
type Comparison struct {
	Trend Trend `json:"trend"`
	// Metric is "nanoseconds", of which Old and New are medians, or the count that decided the trend.
	// It is empty if nothing was compared.
	Metric string `json:"metric,omitempty"`
	Old    Number `json:"old,omitempty"`
	New    Number `json:"new,omitempty"`
	// Margin is half the 95% confidence interval of New-Old, and P the p-value corrected for the number of cases.
	// Counts are exact, and have neither.
	Margin Number `json:"margin,omitempty"`
	P      Number `json:"p,omitempty"`
}

// Nanoseconds is the Metric of times.
const Nanoseconds = "nanoseconds"
