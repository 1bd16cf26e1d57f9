package floats

import "math"

// Wide is a number of about 106 bits, held as the sum of a float64 and the far smaller rest.
//
// Where a result must be exact or the same everywhere, float64(a*b) stops the compiler from fusing a product into a sum,
// which it does on some machines only.
type Wide struct{ Hi, Lo float64 }

// Sum returns a+b exactly.
func Sum(a, b float64) Wide {
	hi := a + b
	share := hi - a
	return Wide{hi, (a - (hi - share)) + (b - share)}
}

// ordered is Sum for |a| >= |b|.
func ordered(a, b float64) Wide {
	hi := a + b
	return Wide{hi, b - (hi - a)}
}

// Neg returns -a.
func (a Wide) Neg() Wide { return Wide{-a.Hi, -a.Lo} }

// Add returns a+b.
func (a Wide) Add(b Wide) Wide {
	sum := Sum(a.Hi, b.Hi)
	return ordered(sum.Hi, sum.Lo+(a.Lo+b.Lo))
}

// Mul returns a*b.
func (a Wide) Mul(b Wide) Wide {
	hi := float64(a.Hi * b.Hi)
	return ordered(hi, math.FMA(a.Hi, b.Hi, -hi)+(float64(a.Hi*b.Lo)+float64(a.Lo*b.Hi)))
}

// Div returns a/b.
func (a Wide) Div(b Wide) Wide {
	quotient := a.Hi / b.Hi
	return ordered(quotient, a.Add(b.Mul(Wide{Hi: -quotient})).Hi/b.Hi)
}

// Odd returns a float64 that any narrower format rounds as it would round a itself:
// an inexact value gets an odd last bit, so that it cannot pass for a tie.
func (a Wide) Odd() float64 {
	if a.Lo == 0 || math.IsNaN(a.Lo) || math.Float64bits(a.Hi)&1 == 1 {
		return a.Hi
	}
	return math.Nextafter(a.Hi, math.Copysign(math.Inf(1), a.Lo))
}

// inverseFactorials holds 1/n!.
var inverseFactorials = func() (table [22]Wide) {
	table[0] = Wide{Hi: 1}
	for n := 1; n < len(table); n++ {
		table[n] = table[n-1].Div(Wide{Hi: float64(n)})
	}
	return table
}()

// taylor returns the sum of x^k/(first+k*step)! for k below terms. Only the leading terms need to be wide.
func taylor(x Wide, first, step, terms, wideTerms int) Wide {
	tail := 0.0
	for k := terms - 1; k >= wideTerms; k-- {
		tail = float64(tail*x.Hi) + inverseFactorials[first+k*step].Hi
	}
	sum := Wide{Hi: tail}
	for k := wideTerms - 1; k >= 0; k-- {
		sum = sum.Mul(x).Add(inverseFactorials[first+k*step])
	}
	return sum
}
