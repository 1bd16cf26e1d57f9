package estimate

import "math"

// Function is a function of one number.
type Function struct {
	value func(x float64) float64
	// cost is the error of computing a result of size y from an exact x. It is nil where there is none.
	cost func(a *Arithmetic, x, y float64) float64
	// bend is half the greatest second derivative of a function that both rises and falls.
	bend float64
	// steps is true for a function that rounds to whole numbers.
	steps bool
	// gate is true for x times a function that rises from 0 to 1. Its usual forms give NaN at -inf.
	gate bool
	// positive is true for a function that is defined, and finite, from 0 up.
	positive bool
}

// Functions holds the functions by name.
var Functions = map[string]*Function{
	"abs":   {value: math.Abs},
	"relu":  {value: func(x float64) float64 { return max(x, 0) }},
	"round": {value: math.Round, steps: true},
	"rint":  {value: math.RoundToEven, steps: true},
	"floor": {value: math.Floor, steps: true},
	"ceil":  {value: math.Ceil, steps: true},
	"trunc": {value: math.Trunc, steps: true},

	"sqrt":  {value: math.Sqrt, cost: libraryCost, positive: true},
	"rsqrt": {value: func(x float64) float64 { return 1 / math.Sqrt(x) }, cost: libraryCost},
	"expm1": {value: math.Expm1, cost: libraryCost},
	"log1p": {value: math.Log1p, cost: libraryCost},
	"erf":   {value: math.Erf, cost: absoluteCost},
	"exp":   {value: exp, cost: expCost},
	"exp2":  {value: math.Exp2, cost: expCost},
	"log":   {value: log, cost: absoluteCost},
	"log2":  {value: math.Log2, cost: absoluteCost},
	"tanh":  {value: math.Tanh, cost: tanhCost},
	"sin":   {value: math.Sin, cost: waveCost, bend: 0.5},
	"cos":   {value: math.Cos, cost: waveCost, bend: 0.5},

	"sigmoid":   {value: sigmoid, cost: sigmoidCost},
	"silu":      {value: func(x float64) float64 { return x * sigmoid(x) }, cost: siluCost, bend: 0.25, gate: true},
	"gelu":      {value: func(x float64) float64 { return x * normalShare(x) }, cost: geluCost, bend: 0.4, gate: true},
	"gelu_tanh": {value: func(x float64) float64 { return x * tanhShare(x) }, cost: geluTanhCost, bend: 0.4, gate: true},
}

// Exact reports whether the function adds no error, and gives a value of its operand's type.
func (f *Function) Exact() bool { return f.cost == nil }

// IsGate reports whether the function is one, such as gelu, that only a stable form gets right at -inf.
func (f *Function) IsGate() bool { return f.gate }

// Apply carries the operand's error through the function, and adds the function's own.
func (a *Arithmetic) Apply(f *Function, x Estimate) Estimate {
	y := Estimate{Value: f.value(x.Value), Exact: x.Exact && f.Exact()}
	switch {
	case x.IsNaN():
		return x
	case f.gate && a.Stable && math.IsInf(x.Value, -1) && x.Known():
		return Estimate{}
	case !x.Known() || math.IsNaN(y.Value):
		return unknown(y.Value)
	}
	isExactStep := f.steps && x.Exact
	if x.Error != 0 && !isExactStep {
		least := x.Value - x.Error
		if f.positive {
			least = max(least, 0)
		}
		below, above := f.value(least), f.value(x.Value+x.Error)
		y.Error = max(math.Abs(below-y.Value), math.Abs(above-y.Value)) + f.bend*x.Error*x.Error
	}
	if f.cost != nil && !math.IsInf(x.Value, 0) && !math.IsInf(y.Value, 0) {
		y.Error += f.cost(a, x.Value, y.Size()) + a.Stored*y.Size() + a.StoredFloor + a.Floor
	}
	return y
}

// exp stays finite as far as float64 does, which math.Exp does not on every machine.
func exp(x float64) float64 {
	if x > 700 {
		return math.Exp(x-10) * math.Exp(10)
	}
	return math.Exp(x)
}

// log is right for subnormals, which math.Log is not on every machine.
func log(x float64) float64 {
	if x < 0x1p-1000 {
		return math.Log2(x) * math.Ln2
	}
	return math.Log(x)
}

// libraryCost is 4 ULP.
func libraryCost(a *Arithmetic, _, y float64) float64 { return 8 * a.Unit * y }

// expCost holds __expf, whose product with log2(e) turns an error in the exponent into a relative one.
func expCost(a *Arithmetic, x, y float64) float64 { return (4 + 3*math.Abs(x)) * (a.Unit * y) }

// absoluteCost holds __logf and the usual polynomial for erf, whose errors do not shrink with the result.
func absoluteCost(a *Arithmetic, _, y float64) float64 { return 8 * a.Unit * (y + 1) }

// waveCost adds what the reference itself loses in reducing a large argument.
func waveCost(a *Arithmetic, x, y float64) float64 {
	return libraryCost(a, x, y) + 0x1p-52*min(math.Abs(x), 1)
}

func tanhCost(a *Arithmetic, x, y float64) float64 {
	return libraryCost(a, x, y) + a.approximateTanh*y
}

func sigmoid(x float64) float64 {
	e := math.Exp(-math.Abs(x))
	if x < 0 {
		return e / (1 + e)
	}
	return 1 / (1 + e)
}

// sigmoidCost weighs the exponential's error by its share of the denominator, and adds the sum, the division and a product.
// Division gives 0 from a denominator of 2^126 up, which the second Floor pays for.
func sigmoidCost(a *Arithmetic, x, y float64) float64 {
	return expCost(a, x*sigmoid(-x), y) + 6*a.Unit*y + a.Floor
}

func siluCost(a *Arithmetic, x, y float64) float64 {
	return sigmoidCost(a, x, y) + math.Abs(x)*(2*a.Floor+a.StoredFloor)
}

func normalShare(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }

func tanhShare(x float64) float64 {
	return sigmoid(2 * math.Sqrt2 / math.SqrtPi * (x + 0.044715*x*x*x))
}

func geluCost(a *Arithmetic, x, y float64) float64 {
	return a.gateCost(x, y, normalShare(-math.Abs(x)))
}

func geluTanhCost(a *Arithmetic, x, y float64) float64 {
	tail := tanhShare(-math.Abs(x))
	cost := a.gateCost(x, y, tail)
	if tail > 0x1p-53 {
		cost += a.approximateTanh * math.Abs(x) / 2
	}
	return cost
}

// gateCost is for x/2 + x/2*t, whose terms cancel where t nears -1. t lies twice tail from 1 or -1, and storing it
// cannot move it further than that.
func (a *Arithmetic) gateCost(x, y, tail float64) float64 {
	if 2*x > a.working.Max && !a.Stable {
		// x*(1+t) overflows, where x/2*(1+t) does not.
		return math.Inf(1)
	}
	return math.Abs(x)/2*(16*a.Unit+min(a.Stored, 4*tail)) + 4*a.Unit*y + a.StoredFloor + a.Floor
}
