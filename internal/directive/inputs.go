package directive

import (
	"errors"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
)

// kin returns the families that are dropped with one, since they hold the same sort of value.
func kin(family fixtures.Family) []fixtures.Family {
	masked := []fixtures.Family{
		fixtures.NegInfPrefix, fixtures.NegInfRagged, fixtures.NegInfSuffix, fixtures.NegInfScattered, fixtures.NegInfLowest, fixtures.NegInfRuns,
	}
	extreme := []fixtures.Family{fixtures.Special, fixtures.AnyBits, fixtures.Exhaustive}
	farBelow := []fixtures.Family{
		fixtures.Lowest, fixtures.ShiftedRows, fixtures.Levels, fixtures.NegInfLowest, fixtures.Large, fixtures.Steep, fixtures.Spread,
	}
	switch family {
	case fixtures.NegInfPrefix, fixtures.NegInfScattered:
		return masked
	case fixtures.Infinities:
		return slices.Concat(masked, extreme)
	case fixtures.Special:
		return append(extreme, fixtures.Infinities, fixtures.Tiny)
	case fixtures.Tiny:
		return extreme
	case fixtures.Negative:
		return farBelow
	case fixtures.Large:
		return slices.Concat(farBelow, extreme, []fixtures.Family{
			fixtures.Positive, fixtures.PeakFirst, fixtures.PeakLast, fixtures.PeakAnywhere, fixtures.PeakWalk,
			fixtures.Infinities, fixtures.NearPi, fixtures.Scales, fixtures.Round,
		})
	}
	return nil
}

// inputs reads families to use, +families to add to the operation's, and -families to drop.
func (r *reader) inputs(text string) error {
	items, err := splitList(text)
	if err != nil {
		return err
	}
	bySign := map[string][]fixtures.Family{}
	for _, item := range items {
		sign := ""
		if item[0] == '+' || item[0] == '-' {
			sign = item[:1]
		}
		name := strings.TrimSpace(item[len(sign):])
		family, err := fixtures.ParseFamily(name)
		if err != nil {
			_, err = choose("input family", name, fixtures.Families())
			return err
		}
		bySign[sign] = append(bySign[sign], family)
	}
	families := bySign[""]
	if families == nil {
		families = slices.DeleteFunc(slices.Clone(r.Op.Families), func(f fixtures.Family) bool {
			return slices.ContainsFunc(bySign["-"], func(dropped fixtures.Family) bool { return slices.Contains(kin(dropped), f) })
		})
	}
	r.Families = slices.DeleteFunc(distinct(append(families, bySign["+"]...)), func(f fixtures.Family) bool { return slices.Contains(bySign["-"], f) })
	if len(r.Families) == 0 {
		return errors.New("no family is left")
	}
	return nil
}
