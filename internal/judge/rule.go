package judge

import (
	"fmt"
	"math"

	"github.com/kspec-go/kspec/fixtures"
)

type ruleKind uint8

const (
	byDefault ruleKind = iota
	byTolerance
	byULP
	byBits
)

// Rule says how near an element must be. The zero value is the reference's default bound, with the test for truncation.
type Rule struct {
	kind  ruleKind
	table fixtures.Tolerances
	ulps  float64
	// tolerance is the table's entry, once the rule is resolved.
	tolerance fixtures.Tolerance
}

// Within is the rule |got-want| <= Abs + Rel*|want|.
func Within(tolerance fixtures.Tolerance) Rule { return ByTable(fixtures.Tolerances{{}: tolerance}) }

// ByTable is the table's tolerance for the operation and dtype, or the default where it has none.
func ByTable(table fixtures.Tolerances) Rule { return Rule{kind: byTolerance, table: table} }

// WithinULP allows that many units in the last place from the exact result, or from the correctly rounded one.
func WithinULP(ulps float64) Rule { return Rule{kind: byULP, ulps: ulps} }

// BitForBit wants a tensor's very bits, NaNs and signs of zero included. Of a reference it wants the correctly rounded result.
func BitForBit() Rule { return Rule{kind: byBits} }

// resolve checks the rule, and picks the entry of a table.
func (r Rule) resolve(want *fixtures.Reference) (Rule, error) {
	switch r.kind {
	case byTolerance:
		var found bool
		if r.tolerance, found = r.table.Lookup(want.Op, want.DType); !found {
			return Rule{}, nil
		}
		return r, r.tolerance.Err()
	case byULP:
		if !(r.ulps >= 0 && r.ulps <= math.MaxFloat64) {
			return r, fmt.Errorf("a number of ULPs must be finite and not negative, but this is %v", r.ulps)
		}
	}
	return r, nil
}

// describe completes "elements are within".
func (r Rule) describe(op string) string {
	switch {
	case r.kind == byTolerance:
		return r.tolerance.String()
	case r.kind == byULP:
		return fmt.Sprintf("a limit of %g ULP", r.ulps)
	case r.kind == byBits:
		return "bit-for-bit equality"
	case op == "":
		return "torch's tolerance"
	}
	return "the default bound for " + op
}
