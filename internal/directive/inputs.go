package directive

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
)

// NaNs is the one family that is tried without being claimed.
const NaNs fixtures.Family = "nan"

// traits say what sort of values a family holds.
type traits uint8

const (
	masked    traits = 1 << iota // -inf in some of a row
	infinite                     // either infinity, anywhere
	subnormal                    // values at the bottom of the dtype's range
	farBelow                     // rows that can lie far below zero
	large                        // values beyond about 100, or rows far from zero beside their spread
	sharp                        // shows more faults than most

	anyBits = infinite | subnormal | large
)

// familyTraits leaves out the families that have none.
var familyTraits = map[fixtures.Family]traits{
	"any_bits":         anyBits | sharp,
	"constant":         large,
	"exhaustive":       anyBits,
	"infinities":       infinite | large,
	"integers":         large,
	"large":            large | farBelow,
	"levels":           large | farBelow,
	"lowest":           large | farBelow,
	"near_pi":          large,
	"negative":         large | farBelow | sharp,
	"neginf_lowest":    masked | large | farBelow,
	"neginf_prefix":    masked,
	"neginf_ragged":    masked | sharp,
	"neginf_runs":      masked,
	"neginf_scattered": masked,
	"neginf_suffix":    masked,
	"peak_anywhere":    large | sharp,
	"peak_first":       large,
	"peak_last":        large,
	"peak_walk":        large | sharp,
	"peaked":           sharp,
	"positive":         large,
	"round":            large,
	"row_scales":       large | sharp,
	"scales":           large,
	"shifted_rows":     large | farBelow | sharp,
	"sparse":           sharp,
	"special":          anyBits | sharp,
	"spread":           large | farBelow,
	"steep":            large | farBelow,
	"tiny":             subnormal,
}

// groups are the families that, when dropped, take along all that have one of some traits.
var groups = map[fixtures.Family]traits{
	"neginf_prefix":    masked,
	"neginf_scattered": masked,
	"infinities":       masked | infinite,
	"special":          infinite | subnormal,
	"tiny":             subnormal,
	"negative":         farBelow,
	"large":            large,
}

// groupOf returns the group to drop for a fault that a family shows, or "" if its values are ordinary.
func groupOf(family fixtures.Family) fixtures.Family {
	switch has := familyTraits[family]; {
	case family == NaNs:
		return NaNs
	case has&masked != 0:
		return "neginf_prefix"
	case has&anyBits == anyBits:
		return "special"
	case has&infinite != 0:
		return "infinities"
	case has&subnormal != 0:
		return "tiny"
	case has&large != 0:
		return "large"
	}
	return ""
}

// IsSharp reports whether a family is among the few that show most faults.
func IsSharp(family fixtures.Family) bool { return familyTraits[family]&sharp != 0 }

// IsExtreme reports whether a family holds values that a kernel may reasonably leave out of its claim.
func IsExtreme(family fixtures.Family) bool { return groupOf(family) != "" }

// Unclaimed lists the families that a case of that dtype is tried on though the kernel does not claim them.
// What they show only warns.
func (d *Directive) Unclaimed(dtype fixtures.DType) []fixtures.Family {
	excludes := func(item string) bool { return item == "-"+string(NaNs) || isPlain(item) }
	if d.Range != nil || slices.Contains(d.Families, NaNs) || slices.ContainsFunc(d.Inputs, excludes) {
		return nil
	}
	for _, name := range d.Op.Inputs {
		operand := d.Op.Operands[name]
		if operand.Family == "" && operand.Indexes == "" && operand.Compute == nil && cmp.Or(operand.DType, dtype).IsFloat() {
			return []fixtures.Family{NaNs}
		}
	}
	return nil
}

// Exclusion returns the key, such as "inputs=-large", that keeps the rest of the claim and leaves out an extreme
// family. It is "" for an ordinary one, or if nothing would be left.
func (d *Directive) Exclusion(family fixtures.Family) string {
	group := groupOf(family)
	if group == "" {
		return ""
	}
	items := slices.DeleteFunc(slices.Clone(d.Inputs), func(item string) bool {
		return item[0] != '-' && goesWith(group, familyOf(item))
	})
	if !slices.ContainsFunc(d.Inputs, isPlain) {
		items = distinct(append(items, "-"+string(group)))
	} else if !slices.ContainsFunc(items, isPlain) {
		return ""
	}
	if len(claimedFamilies(d.Op.Families, items)) == 0 {
		return ""
	}
	return "inputs=" + strings.Join(items, ",")
}

func goesWith(dropped, family fixtures.Family) bool {
	return family == dropped || familyTraits[family]&groups[dropped] != 0
}

// isPlain reports whether an item of inputs has no sign.
func isPlain(item string) bool { return item == string(familyOf(item)) }

func familyOf(item string) fixtures.Family { return fixtures.Family(strings.TrimLeft(item, "+-")) }

// inputs reads families to use, +families to add to the operation's, and -families to drop.
func (r *reader) inputs(text string) (err error) {
	if r.Inputs, err = list(text, inputsItem); err != nil {
		return err
	}
	if r.Families = claimedFamilies(r.Op.Families, r.Inputs); len(r.Families) == 0 {
		return errors.New("no family is left")
	}
	return nil
}

// inputsItem gives a family, with or without a sign, its proper spelling.
func inputsItem(text string) (string, error) {
	sign := ""
	if text[0] == '+' || text[0] == '-' {
		sign = text[:1]
	}
	name := strings.TrimSpace(text[len(sign):])
	family, err := fixtures.ParseFamily(name)
	if err != nil {
		family, err = choose("input family", name, fixtures.Families())
	}
	return sign + string(family), err
}

func claimedFamilies(standard []fixtures.Family, items []string) []fixtures.Family {
	bySign := map[string][]fixtures.Family{}
	for _, item := range items {
		family := familyOf(item)
		sign := strings.TrimSuffix(item, string(family))
		bySign[sign] = append(bySign[sign], family)
	}
	families := bySign[""]
	if families == nil {
		families = slices.DeleteFunc(slices.Clone(standard), func(f fixtures.Family) bool {
			return slices.ContainsFunc(bySign["-"], func(dropped fixtures.Family) bool { return goesWith(dropped, f) })
		})
	}
	families = distinct(append(families, bySign["+"]...))
	return slices.DeleteFunc(families, func(f fixtures.Family) bool { return slices.Contains(bySign["-"], f) })
}
