package result

import "strings"

// Search says what the search of `kspec check` covered for one case on one device.
type Search struct {
	// Trials counts the launches that were judged, and Elements the output elements that were compared.
	Trials   int   `json:"trials"`
	Elements int64 `json:"elements"`
	// Entry is the name in the PTX of the kernel that ran.
	Entry string `json:"entry,omitempty"`
	// Code is a digest of its code and its directive, by which a baseline tells whether the kernel has changed.
	Code string `json:"code,omitempty"`
	// Controls are small shapes that pass, with the plainest input, though the kernel's values are wrong elsewhere.
	// To a run with this one as its baseline, wrong values there are new.
	Controls []string `json:"controls,omitempty"`
	// Sampled has the shapes that were asked for but too large to run whole, so that only some of their blocks ran.
	// If no trial at all ran whole, it has the smallest.
	Sampled []string `json:"sampled,omitempty"`
	// Tried and NotTried are short phrases, such as "cols from 1 to 32768 (412 values)".
	// NotTried has what the directive leaves out, and what was beyond the device or the search.
	Tried    []string `json:"tried,omitempty"`
	NotTried []string `json:"not_tried,omitempty"`
	// Outcomes counts the trials by shape.
	Outcomes []Outcome `json:"outcomes,omitempty"`
	// Lines are the kernel's source lines that have code, by file and line. Only the emulator knows them.
	Lines []Line `json:"lines,omitempty"`
}

// Line is one line of a kernel's source.
type Line struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Hits counts the trials that reached it.
	Hits int `json:"hits"`
	// Source is the text of a line that never ran.
	Source string `json:"source,omitempty"`
}

// Trigger is the smallest trial that a search found to show a finding. Its fields are values of the flags of those names.
type Trigger struct {
	DType  string `json:"dtype"`
	Shape  string `json:"shape"`
	Input  string `json:"input"`
	Layout string `json:"layout"`
	// Set has the scalars that the search chose, such as "beta=0".
	Set []string `json:"set,omitempty"`
	// Saved is the path of a .safetensors file with the trial's tensors, if one was asked for.
	Saved string `json:"saved,omitempty"`
}

// String returns the trigger as "float32 1x129 randn contiguous".
func (t Trigger) String() string {
	return strings.Join(append([]string{t.DType, t.Shape, t.Input, t.Layout}, t.Set...), " ")
}
