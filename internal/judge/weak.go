package judge

import (
	"math"

	"github.com/kspec-go/kspec/internal/numeric/floats"
)

// impostors are wrong outputs that any useful bound rejects, each with its relative error.
var impostors = [...]struct {
	name  string
	error float64
}{{"an output of all zeros", 1}, {"an output 10% too large", 0.1}}

// weakProbe records whether some element gives each impostor away, under the user's bound and under the default.
// Where the default would pass it too, the data is to blame and not the bound.
type weakProbe [len(impostors)]struct{ byUser, byDefault bool }

func (p *weakProbe) try(want, bound, standard float64, format *floats.Format) {
	if !finite(want) {
		// No bound lets zero pass for these, but they are no evidence that the bound is tight.
		return
	}
	for k, impostor := range impostors {
		// An error that rounds away, or a subnormal that may be flushed, gives nothing away.
		if err := impostor.error * math.Abs(want); err > format.ULP(want) && math.Abs(want) >= format.FlushBelow() {
			p[k].byUser = p[k].byUser || err > bound
			p[k].byDefault = p[k].byDefault || err > standard
		}
	}
}

// settled reports whether the user's bound has rejected the subtlest impostor, and so all of them.
func (p *weakProbe) settled() bool { return p[len(p)-1].byUser }

func (p *weakProbe) merge(other weakProbe) {
	for k := range p {
		p[k].byUser = p[k].byUser || other[k].byUser
		p[k].byDefault = p[k].byDefault || other[k].byDefault
	}
}

func (p *weakProbe) weakness() string {
	for k, impostor := range impostors {
		if p[k].byDefault && !p[k].byUser {
			return impostor.name
		}
	}
	return ""
}
