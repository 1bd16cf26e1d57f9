package trial

import (
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/directive"
)

// symbols gives each variable that the directive names its value in a trial.
func (r *Runner) symbols(v *Verdict) (map[string]any, error) {
	s, values := r.Space, map[string]any{}
	var inputs []*fixtures.Tensor
	for _, symbol := range s.Symbols {
		var err error
		switch symbol.Kind {
		case directive.TensorArg:
			if inputs == nil {
				inputs, err = r.Inputs(v.Trial, fixtures.OnDemand())
			}
			if err == nil {
				values[symbol.Name] = inputs[slices.Index(s.Op.Inputs, symbol.Name)]
			}
		case directive.ScalarArg:
			values[symbol.Name] = s.ScalarsOf(v.Trial)[symbol.Name]
		default:
			values[symbol.Name], err = symbol.Expr.Eval(s.Env(v.Trial))
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}
