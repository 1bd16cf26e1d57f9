package reference

import (
	"math"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
)

// Models of kernels on the CPU, and the references that a user would write for them. Each works on one row.

type number interface{ float32 | float64 }

func exp[T number](x T) T  { return T(math.Exp(float64(x))) }
func log[T number](x T) T  { return T(math.Log(float64(x))) }
func sqrt[T number](x T) T { return T(math.Sqrt(float64(x))) }

// fastExp is __expf, with ex2.approx two ULP off.
func fastExp(x float32) float32 {
	return float32(math.Exp2(float64(x*math.Log2E)) * (1 + 0x1p-22))
}

func each[T number](x []T, f func(T) T) []T {
	y := make([]T, len(x))
	for i := range x {
		y[i] = f(x[i])
	}
	return y
}

// pairwise is about NumPy's sum.
func pairwise[T number](x []T) T {
	if len(x) <= 2 {
		return sequential(x)
	}
	return pairwise(x[:len(x)/2]) + pairwise(x[len(x)/2:])
}

func sequential[T number](x []T) (sum T) {
	for _, term := range x {
		sum += term
	}
	return sum
}

func byWarp(x []float32) float32 {
	var lanes [32]float32
	for i, term := range x {
		lanes[i%32] += term
	}
	return pairwise(lanes[:])
}

func inHalf(x []float32) (sum float32) {
	for _, term := range x {
		sum = toHalf(sum + term)
	}
	return sum
}

func toHalf(x float32) float32 { return float32(fixtures.Float16.Round(float64(x))) }

func butLast(x []float32) float32 { return pairwise(x[:len(x)-1]) }

func softmaxBy[T number](sum func([]T) T, exp func(T) T) func([]T) []T {
	return func(x []T) []T {
		peak := slices.Max(x)
		terms := each(x, func(x T) T { return exp(x - peak) })
		total := sum(terms)
		return each(terms, func(term T) T { return term / total })
	}
}

func onlineSoftmax(x []float32) []float32 {
	peak, total := float32(-math.MaxFloat32), float32(0)
	for _, x := range x {
		if x > peak {
			peak, total = x, total*fastExp(peak-x)
		}
		total += fastExp(x - peak)
	}
	return each(x, func(x float32) float32 { return fastExp(x-peak) * (1 / total) })
}

func logSoftmaxBy[T number](sum func([]T) T) func([]T) []T {
	return func(x []T) []T {
		peak := slices.Max(x)
		logSum := log(sum(each(x, func(x T) T { return exp(x - peak) })))
		return each(x, func(x T) T { return x - peak - logSum })
	}
}

func lessLogSumExp(x []float32) []float32 {
	peak := slices.Max(x)
	logSumExp := peak + log(byWarp(each(x, func(x float32) float32 { return fastExp(x - peak) })))
	return each(x, func(x float32) float32 { return x - logSumExp })
}

func layernormBy[T number](sum func([]T) T, eps, fewer T) func([]T) []T {
	return func(x []T) []T {
		n := T(len(x))
		mean := sum(x) / n
		rstd := 1 / sqrt(sum(each(x, func(x T) T { return (x - mean) * (x - mean) }))/(n-fewer)+eps)
		return each(x, func(x T) T { return (x - mean) * rstd })
	}
}

func welford(x []float32) []float32 {
	var mean, squares float32
	for i, x := range x {
		step := x - mean
		mean += step / float32(i+1)
		squares += step * (x - mean)
	}
	rstd := 1 / sqrt(squares/float32(len(x))+1e-5)
	return each(x, func(x float32) float32 { return x*rstd - mean*rstd })
}

func summed[T number](sum func([]T) T) func([]T) []T {
	return func(x []T) []T { return []T{sum(x)} }
}

func elementwise[T number](f func(T) T) func([]T) []T {
	return func(x []T) []T { return each(x, f) }
}

func gelu[T number](x T) T { return x / 2 * (1 + T(math.Erf(float64(x/math.Sqrt2)))) }

func geluTanh[T number](x T) T {
	return x / 2 * (1 + T(math.Tanh(float64(0.7978845608028654*(x+0.044715*x*x*x)))))
}

func geluBySigmoid(x float32) float32 {
	return x / (1 + fastExp(-2*0.7978845608028654*(x+0.044715*x*x*x)))
}

// geluByRoughTanh has a tanh that is one ULP off.
func geluByRoughTanh(x float32) float32 {
	tanh := float32(math.Tanh(float64(0.7978845608028654 * (x + 0.044715*x*x*x))))
	if math.Abs(float64(tanh)) < 1 {
		tanh = math.Nextafter32(tanh, 0)
	}
	return x / 2 * (1 + tanh)
}

// ropeBy turns pairs by angles that depend on no input.
func ropeBy[T number](frequency func(share T) T) func([]T) []T {
	return func(x []T) []T {
		const position = 1000
		y := slices.Clone(x)
		for i := 0; i+1 < len(x); i += 2 {
			sin, cos := math.Sincos(float64(position * frequency(T(i)/T(len(x)))))
			y[i], y[i+1] = x[i]*T(cos)-x[i+1]*T(sin), x[i]*T(sin)+x[i+1]*T(cos)
		}
		return y
	}
}

func byPower[T number](share T) T { return T(math.Pow(10000, -float64(share))) }

func quantiseBy[T number](quantise func(x, peak T) float64) func([]T) []T {
	return func(x []T) []T {
		peak := max(slices.Max(x), -slices.Min(x), 1e-6)
		return each(x, func(x T) T { return T(quantise(x, peak)) })
	}
}

func byDivision[T number](x, peak T) float64 { return math.RoundToEven(float64(x / (peak / 127))) }

type row = func([]float32) []float32

func tooLarge(kernel row) row {
	return func(x []float32) []float32 { return each(kernel(x), func(y float32) float32 { return y * (1 + 1e-5) }) }
}

// subject is an operation with its reference, and kernels for it.
type subject struct {
	exact  func([]float64) []float64
	single row
	// derived is nil if kspec has no bound of its own.
	derived       func(*fixtures.Tensor) *fixtures.Reference
	honest, wrong map[string]row
}

var subjects = map[string]subject{
	"softmax": {
		softmaxBy(pairwise[float64], exp), softmaxBy(pairwise[float32], exp), fixtures.Softmax,
		map[string]row{"in order": softmaxBy(sequential, fastExp), "by warp": softmaxBy(byWarp, fastExp), "online": onlineSoftmax},
		map[string]row{
			"a term is missing": softmaxBy(butLast, exp), "a float16 sum": softmaxBy(inHalf, exp),
			"float16 exponentials": softmaxBy(pairwise, func(x float32) float32 { return toHalf(exp(x)) }),
			"1e-5 too large":       tooLarge(softmaxBy(pairwise[float32], exp)),
		},
	},
	"log_softmax": {
		logSoftmaxBy(pairwise[float64]), logSoftmaxBy(pairwise[float32]), fixtures.LogSoftmax,
		map[string]row{"in order": logSoftmaxBy(sequential[float32]), "by warp": logSoftmaxBy(byWarp), "in one step": lessLogSumExp},
		map[string]row{
			"a term is missing": logSoftmaxBy(butLast), "1e-5 too large": tooLarge(logSoftmaxBy(byWarp)),
			"the log of softmax": func(x []float32) []float32 { return each(softmaxBy(byWarp, exp)(x), log) },
		},
	},
	"layernorm": {
		layernormBy(pairwise[float64], 1e-5, 0), layernormBy(pairwise[float32], 1e-5, 0),
		func(x *fixtures.Tensor) *fixtures.Reference { return derived("layernorm", x, nil, nil) },
		map[string]row{"in order": layernormBy(sequential[float32], 1e-5, 0), "by warp": layernormBy(byWarp, 1e-5, 0), "Welford": welford},
		map[string]row{
			"eps is 1e-6": layernormBy(byWarp, 1e-6, 0), "cols-1": layernormBy(byWarp, 1e-5, 1),
			"1e-5 too large": tooLarge(layernormBy(byWarp, 1e-5, 0)),
		},
	},
	"row_sum": {
		summed(pairwise[float64]), summed(pairwise[float32]), func(x *fixtures.Tensor) *fixtures.Reference { return derived("row_sum", x) },
		map[string]row{"in order": summed(sequential[float32]), "by warp": summed(byWarp)},
		map[string]row{"a term is missing": summed(butLast), "a float16 sum": summed(inHalf), "1e-5 too large": tooLarge(summed(byWarp))},
	},
	"gelu_tanh": {
		elementwise(geluTanh[float64]), elementwise(geluTanh[float32]), fixtures.GeluTanh,
		map[string]row{"by a sigmoid": elementwise(geluBySigmoid), "a rough tanh": elementwise(geluByRoughTanh)},
		map[string]row{"erf": elementwise(gelu[float32]), "1e-5 too large": tooLarge(elementwise(geluTanh[float32]))},
	},
	"rope": {
		ropeBy(byPower[float64]), ropeBy(byPower[float32]), nil,
		map[string]row{
			"by exp":          ropeBy(func(share float32) float32 { return exp(-share * log[float32](10000)) }),
			"by a reciprocal": ropeBy(func(share float32) float32 { return 1 / byPower(-share) }),
		},
		map[string]row{"float16 frequencies": ropeBy(func(share float32) float32 { return toHalf(byPower(share)) })},
	},
	"quantise": {
		quantiseBy(byDivision[float64]), quantiseBy(byDivision[float32]), nil,
		map[string]row{"by a reciprocal": quantiseBy(func(x, peak float32) float64 { return math.Round(float64(x * (127 / peak))) })},
		map[string]row{"truncated": quantiseBy(func(x, peak float32) float64 { return math.Trunc(float64(x * (127 / peak))) })},
	},
}

func derived(name string, inputs ...*fixtures.Tensor) *fixtures.Reference {
	op, _ := fixtures.ParseOperation(name)
	return op.References(inputs, op.Scalars)[0]
}
