package launch

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/plain"
)

// damage finds the bytes of a buffer that changed although no tensor there may be written.
func (a *allocation) damage(data []byte) []result.Finding {
	if a.dense() && a.intact(data) {
		return nil
	}
	want := a.buffer(firstPoison).Data
	defer recycle(want)
	for _, m := range a.members {
		if m.Role != device.Input {
			m.region.copy(want, 0, data, 0)
		}
	}
	if bytes.Equal(data, want) {
		return nil
	}
	var findings []result.Finding
	for _, m := range a.members {
		if m.Role == device.Input {
			findings = append(findings, m.modified(data, want)...)
			m.region.copy(want, 0, data, 0)
		}
	}
	return append(findings, a.strayWrites(data, want)...)
}

// intact is damage's quick test for a dense allocation, which needs no second buffer.
func (a *allocation) intact(data []byte) bool {
	first, end := a.span()
	return repeats(data[:first], a.guard) && repeats(data[end:], a.guard) &&
		(a.members[0].Role != device.Input || first == end || bytes.Equal(data[first:end], a.storage[first-a.shift:end-a.shift]))
}

func repeats(data, item []byte) bool {
	return bytes.HasPrefix(data, item) && bytes.HasPrefix(data, data[len(item):])
}

func (m member) modified(data, want []byte) []result.Finding {
	size := int64(m.view.ItemSize)
	changed := m.mark(func(at int64) bool { return !bytes.Equal(data[at:at+size], want[at:at+size]) })
	if changed.count == 0 {
		return nil
	}
	f := changed.finding(result.InputModified, "changed", "input", m)
	f.Details = append(f.Details, plain.Hint("if the kernel is meant to write it, pass it as an output or an in-out tensor"))
	return []result.Finding{f}
}

func (a *allocation) strayWrites(data, want []byte) []result.Finding {
	item := int64(len(a.guard))
	var count, at int64
	for i := a.size - item; i >= 0; i -= item {
		if !bytes.Equal(data[i:i+item], want[i:i+item]) {
			count, at = count+1, i
		}
	}
	if count == 0 {
		return nil
	}
	name := a.describe().Name
	first, end := a.span()
	where := fmt.Sprintf("in a gap of the view, %d elements after its start", (at-first)/item)
	switch {
	case at < first:
		where = fmt.Sprintf("%d bytes before its start", first-at)
	case at == end:
		where = "just past its end"
	case at > end:
		where = fmt.Sprintf("%d bytes past its end", at-end)
	}
	return []result.Finding{{
		Kind:    result.OutOfBounds,
		Message: fmt.Sprintf("the kernel wrote outside %s, first %s", name, where),
		Details: []string{
			fmt.Sprintf("%s changed around %s, which has shape %v", plain.Count(count, "element"), a.members[0].Name, a.members[0].Tensor.Tensor.Shape),
			plain.Hint("the emulator can name the line"),
		},
	}}
}

// poisoned reports whether any element of an output looks unwritten.
func (a *allocation) poisoned(data []byte) bool {
	return slices.ContainsFunc(a.members, func(m member) bool {
		return m.Role == device.Output && m.region.contains(data, firstPoison(m.view.ItemSize))
	})
}

// unwritten finds the elements that kept their poison in both launches.
func (a *allocation) unwritten(firstRun, secondRun []byte) []result.Finding {
	var findings []result.Finding
	for _, m := range a.members {
		if m.Role != device.Output {
			continue
		}
		first, second := firstPoison(m.view.ItemSize), secondPoison(m.view.ItemSize)
		left := m.mark(func(at int64) bool {
			return bytes.HasPrefix(firstRun[at:], first) && bytes.HasPrefix(secondRun[at:], second)
		})
		if left.count > 0 {
			f := left.finding(result.UnwrittenOutput, "never wrote", "output", m)
			f.Details = append(f.Details, plain.Hint("look for a grid that rounds down, a loop that ends early, or a branch with no store"))
			findings = append(findings, f)
		}
	}
	return findings
}

// marked is a set of a tensor's elements.
type marked struct {
	// flags has the tensor's shape, and is 1 in the set and 0 elsewhere.
	flags        *fixtures.Tensor
	count, first int
}

func (m member) mark(test func(at int64) bool) marked {
	set := marked{flags: zeros(m.Tensor.Tensor.Shape)}
	flat := 0
	elements(m.view, func(at int64) {
		if test(at) {
			if set.count++; set.count == 1 {
				set.first = flat
			}
			set.flags.Storage[flat*fixtures.Int32.Size()] = 1
		}
		flat++
	})
	return set
}

func zeros(shape fixtures.Shape) *fixtures.Tensor {
	return fixtures.FromBytes(fixtures.Int32, make([]byte, shape.Len()*fixtures.Int32.Size()), shape...)
}

// finding says what the kernel did to the set, and where it lies in the words that a mismatch would use.
func (s marked) finding(kind result.Kind, deed, role string, m member) result.Finding {
	t := m.Tensor.Tensor
	first := judge.Subscript(m.Name, t.Shape.Index(s.first))
	f := result.Finding{Kind: kind, Message: fmt.Sprintf("the kernel %s %d of the %d elements of its %s %s", deed, s.count, t.Len(), role, m.Name)}
	switch {
	case t.Len() == 1:
		f.Message = fmt.Sprintf("the kernel %s %s", deed, first)
		return f
	case s.count == t.Len():
		f.Message = fmt.Sprintf("the kernel %s its %s %s", deed, role, m.Name)
		return f
	}
	if c, err := judge.CompareTensors(s.flags, zeros(t.Shape), judge.BitForBit()); err == nil && c.Where != "" {
		f.Message += " (" + c.Where + ")"
	}
	f.Details = []string{fmt.Sprintf("the first is %s, and %s has shape %v", first, m.Name, t.Shape)}
	return f
}
