package trial

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/internal/judge"
)

// evidence is what the comparisons of one output are worth.
type evidence struct {
	name string
	// compared says that some element was, and tight that some bound would have failed a plain error.
	compared, tight bool
	// slack is a plain error that the bounds would have passed in slackTrials trials of ordinary values.
	slack       string
	slackTrials int
}

func evidenceOf(output string, c *judge.Comparison) evidence {
	return evidence{name: output, compared: c.Compared > 0, tight: c.Tight, slack: c.Slack}
}

// evidences has an entry for each output.
type evidences []evidence

func (all *evidences) of(name string) *evidence {
	i := slices.IndexFunc(*all, func(e evidence) bool { return e.name == name })
	if i < 0 {
		i, *all = len(*all), append(*all, evidence{name: name})
	}
	return &(*all)[i]
}

func (e *evidence) merge(other evidence) {
	e.compared, e.tight, e.slack = e.compared || other.compared, e.tight || other.tight, cmp.Or(e.slack, other.slack)
}

// add takes the comparisons of one trial, in which a sample has several for an output.
func (all *evidences) add(comparisons []evidence) {
	var trial evidences
	for _, e := range comparisons {
		trial.of(e.name).merge(e)
	}
	for _, e := range trial {
		sum := all.of(e.name)
		if e.tight {
			e.slack = ""
		} else if e.slack != "" {
			sum.slackTrials++
		}
		sum.merge(e)
	}
}

// err names an output that could be plainly wrong and yet pass.
func (all *evidences) err() error {
	for _, e := range *all {
		switch {
		case !e.compared:
			return fmt.Errorf("no element of %s was compared, since its reference is undefined, out of range or unbounded "+
				"in every trial; mend the reference, or give it inputs that suit it with range", e.name)
		case !e.tight && e.slack != "":
			return fmt.Errorf("the bound of %s is so wide that %s would pass every trial; "+
				"write the reference in a form that cancels less, or state a tolerance with tol", e.name, e.slack)
		}
	}
	return nil
}
