package launch

import (
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
	"github.com/kspec-go/kspec/internal/launch/cubin"
	"github.com/kspec-go/kspec/internal/ptx"
)

// ParseModule reads the content of a .ptx or a .cubin file.
func ParseModule(name, content string) (*ptx.Module, error) {
	if cubin.Is(content) || strings.HasSuffix(strings.ToLower(name), ".cubin") {
		return cubin.Parse(name, content)
	}
	return ptx.Parse(name, content)
}

// FindEntry returns the entry that a name means, or else nil and the names that would do.
// A name is a symbol, or a C++ name that only one entry has. The empty name means the only entry.
func FindEntry(module *ptx.Module, name string) (found *ptx.Function, names []string) {
	entries, byName := module.Entries(), map[string][]*ptx.Function{}
	key := func(name string) string { return strings.Join(strings.Fields(name), "") }
	for _, entry := range entries {
		if entry.Name == name || name == "" && len(entries) == 1 {
			return entry, nil
		}
		if k, ok := cxx.Demangle(entry.Name); ok {
			byName[key(k.Name)] = append(byName[key(k.Name)], entry)
		}
	}
	if matches := byName[key(name)]; len(matches) == 1 {
		return matches[0], nil
	}
	for _, entry := range entries {
		if k, ok := cxx.Demangle(entry.Name); ok && len(byName[key(k.Name)]) == 1 {
			names = append(names, k.Name)
		} else {
			names = append(names, entry.Name)
		}
	}
	return nil, names
}

// TakesPointer reports whether a parameter is known to be a pointer.
func (k *Kernel) TakesPointer(position int) bool { return k.params[position].pointer }

// TakesInteger reports whether a parameter is known to be an integer or a bool.
func (k *Kernel) TakesInteger(position int) bool {
	p := k.params[position]
	return p.declared.IsInteger() || !p.pointer && !p.IsArray && strings.ContainsAny(string(p.Type), "su")
}
