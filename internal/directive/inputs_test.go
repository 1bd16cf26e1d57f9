package directive_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/directive"
)

func mustFit(t *testing.T, keys string) *directive.Directive {
	t.Helper()
	d, err := fitted(keys)
	if err != nil {
		t.Fatalf("%s: %v", keys, err)
	}
	return d
}

func TestOnlyScalarsThatArePassedAndNotStatedVary(t *testing.T) {
	for keys, want := range map[string]string{
		"op=matmul args=a,b,c,y,alpha,beta,tf32":     "map[alpha:[0 1 -1.5] beta:[0 1 -1.5]]",
		"op=matmul args=a,b,c,y,alpha,beta beta=0.7": "map[alpha:[0 1 -1.5]]",
		"op=matmul args=a,b,y":                       "map[]",
		"op=rmsnorm args=x,y,eps":                    "map[eps:[1 1e-08]]",
		"op=softmax args=x,y,scale":                  "map[scale:[1]]",
		"ref=s*a s=2 args=a,y,s":                     "map[]",
	} {
		if got := fmt.Sprint(mustFit(t, keys).Op.OtherValues); got != want {
			t.Errorf("%s varies %s, want %s", keys, got, want)
		}
	}
}

func TestNaNIsTriedUnlessItIsClaimedOrExcluded(t *testing.T) {
	for keys, want := range map[string]bool{
		"args=a,y": true, "args=a,y inputs=-large,+arange": true, "args=a:int8,y": false,
		"args=a,y inputs=+nan": false, "args=a,y inputs=-NaN": false, "args=a,y inputs=randn": false, "args=a,y range=[0,1]": false,
	} {
		if got := mustFit(t, "op=relu "+keys).Unclaimed(fixtures.Float32); (got != nil) != want {
			t.Errorf("%s also tries %v", keys, got)
		}
	}
}

func TestAnExclusionKeepsTheRestOfTheClaim(t *testing.T) {
	for _, test := range []struct {
		inputs string
		family fixtures.Family
		want   string
	}{
		{"", "randn", ""},
		{"", "shifted_rows", "inputs=-large"},
		{"", "neginf_runs", "inputs=-neginf_prefix"},
		{"inputs=+nan,-tiny", "positive", "inputs=+nan,-tiny,-large"},
		{"inputs=+nan,-tiny", "nan", "inputs=-tiny,-nan"},
		{"inputs=normal,lowest,steep", "steep", "inputs=randn"},
		{"inputs=lowest", "lowest", ""},
	} {
		if got := mustFit(t, "op=softmax args=x,y "+test.inputs).Exclusion(test.family); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestEveryExclusionDropsItsFamily(t *testing.T) {
	for _, family := range fixtures.Families() {
		if !directive.IsExtreme(family) {
			continue
		}
		for _, op := range []string{"op=softmax args=x,y ", "ref=a*b args=a,b,y "} {
			paste := mustFit(t, op+"inputs=+"+string(family)).Exclusion(family)
			left := mustFit(t, op+paste)
			if slices.Contains(left.Families, family) || slices.Contains(left.Unclaimed(fixtures.Float32), family) {
				t.Errorf("%s%s still tries %s", op, paste, family)
			}
		}
	}
}

func TestOrdinaryFamiliesHoldOrdinaryValues(t *testing.T) {
	for _, family := range fixtures.Families() {
		// These two are for integers, and a mask is never a case's family.
		if directive.IsExtreme(family) || family == "arange" || family == "low_zeros" || family == "mask" {
			continue
		}
		values := fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{64, 1024}, fixtures.From(family)).Float64s()
		if low, high := slices.Min(values), slices.Max(values); !(low > -100 && high < 100) {
			t.Errorf("%s has values from %v to %v, but no traits", family, low, high)
		}
	}
}
