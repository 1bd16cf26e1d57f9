package machine

import (
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/ptx"
)

// Module is PTX on a machine, with variables of its own.
type Module struct {
	machine *Machine
	source  *ptx.Module
	// loaded dates from after so many resets.
	loaded  *emu.Module
	resets  int
	managed map[*ptx.Variable]*Allocation
	traits  map[*ptx.Function]traits
}

// Load returns a module whose variables hold their first values.
func (m *Machine) Load(source *ptx.Module) (*Module, error) {
	module := &Module{
		machine: m, source: source, managed: map[*ptx.Variable]*Allocation{},
		traits: map[*ptx.Function]traits{},
	}
	_, err := module.current()
	return module, err
}

// current loads the module anew after a reset.
func (mod *Module) current() (*emu.Module, error) {
	m := mod.machine
	if mod.loaded != nil && mod.resets == m.resets {
		return mod.loaded, nil
	}
	loaded, err := m.emulator.LoadModule(mod.source)
	if err != nil {
		return nil, err
	}
	mod.loaded, mod.resets = loaded, m.resets
	for v, a := range mod.managed {
		if err := loaded.Bind(v, a.Address); err != nil {
			return nil, err
		}
	}
	return loaded, nil
}

func (mod *Module) find(name string) (*ptx.Variable, *emu.Module, error) {
	at := slices.IndexFunc(mod.source.Variables, func(v *ptx.Variable) bool { return v.Name == name })
	if at < 0 {
		return nil, nil, &device.UnsupportedError{What: fmt.Sprintf("the variable %s, which the PTX lacks", name)}
	}
	loaded, err := mod.current()
	return mod.source.Variables[at], loaded, err
}

// Variable returns the memory of a global or constant variable, by its name in the PTX.
func (mod *Module) Variable(name string) (*Allocation, error) {
	v, loaded, err := mod.find(name)
	if err != nil {
		return nil, err
	}
	address, err := loaded.Address(v)
	if err != nil {
		return nil, err
	}
	return mod.machine.near(address), nil
}

// ManagedVariable puts a variable in managed memory. It must come before any other use of the module.
func (mod *Module) ManagedVariable(name string) (*Allocation, error) {
	v, loaded, err := mod.find(name)
	if err != nil || mod.managed[v] != nil {
		return mod.managed[v], err
	}
	a, err := mod.machine.allocate(Managed, v.Size)
	if err != nil {
		return nil, err
	}
	a.isVariable, mod.managed[v] = true, a
	a.Rename("managed "+name, device.View{})
	return a, loaded.Bind(v, a.Address)
}
