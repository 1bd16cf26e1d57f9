package directive

import "slices"

// ChosenKernel is the kernel that the values of --set name, or "".
func ChosenKernel(settings []string) string {
	set, _ := setFields(settings) // Parse reports what is wrong with them.
	return lookup(set, "kernel")
}

// InEffect leaves out the values of --set that later ones override.
func InEffect(settings []string) (kept []string) {
	for i, setting := range settings {
		own, _ := splitFields(setting)
		later, _ := setFields(settings[i+1:])
		stands := func(f field) bool {
			return !slices.ContainsFunc(later, func(other field) bool { return other.key == f.key })
		}
		if own == nil || slices.ContainsFunc(own, stands) {
			kept = append(kept, setting)
		}
	}
	return kept
}
