package cudart

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/kspec-go/kspec/internal/host/cudart/fatbin"
	"github.com/kspec-go/kspec/internal/host/machine"
	"github.com/kspec-go/kspec/internal/ptx"
)

// registry has what nvcc's code announced before main, by its address in the host. Nothing is read until it is used.
type registry struct {
	modules   map[uint64]*module
	kernels   map[uint64]*kernel
	variables map[uint64]symbol
}

func newRegistry() registry {
	return registry{map[uint64]*module{}, map[uint64]*kernel{}, map[uint64]symbol{}}
}

// module is the device code of a file, or of all those that were compiled separately.
type module struct {
	wrapper uint64
	// managed has the host's pointers to its managed variables.
	managed []symbol
	source  *ptx.Module
	loaded  *machine.Module
}

// symbol pairs an address of the host with the address of a name in PTX.
type symbol struct {
	module        *module
	address, name uint64
}

// registration is the first arguments of the functions that register a symbol.
type registration struct{ Wrapper, Address, Unused, Name uint64 }

func (r registry) symbol(a registration) symbol {
	return symbol{r.modules[a.Wrapper], a.Address, a.Name}
}

var registrationFunctions = map[string]any{
	"__cudaRegisterFatBinary": func(c *call, wrapper uint64) error {
		c.registry.modules[wrapper] = &module{wrapper: wrapper}
		return nil
	},
	"__cudaRegisterFunction": func(c *call, a registration) error {
		c.registry.kernels[a.Address] = &kernel{symbol: c.registry.symbol(a)}
		return nil
	},
	"__cudaRegisterVar": func(c *call, a registration) error {
		c.registry.variables[a.Address] = c.registry.symbol(a)
		return nil
	},
	"__cudaRegisterManagedVar": func(c *call, a registration) error {
		s := c.registry.symbol(a)
		s.module.managed = append(s.module.managed, s)
		return nil
	},
	// The stand-in sends this for a segmentation fault in the machine's addresses.
	"fault": func(c *call, address uint64) (uint64, error) {
		if c.machine.HostFault(address) {
			return 1, nil
		}
		return 0, nil
	},
}

var generatedFunctions = map[string]any{
	"__cudaLaunchKernel": launchKernel,
	// The host's code calls this before it first uses a managed variable.
	"__cudaInitModule": func(c *call, wrapper uint64) (uint64, error) { return 1, c.registry.modules[wrapper].load(c) },
}

func (m *module) load(c *call) (err error) {
	if m.loaded != nil {
		return nil
	}
	m.source, err = c.client.reader.Module(c.client.ctx, c.host, m.wrapper)
	if file, _ := c.host.Locate(m.wrapper); errors.Is(err, fatbin.ErrNoPTX) {
		return c.client.rebuild("%s has no PTX for sm_%d or earlier", filepath.Base(file), c.client.target.Arch)
	} else if err != nil {
		return fmt.Errorf("reading the PTX of %s: %w", filepath.Base(file), err)
	}
	if m.loaded, err = c.machine.Load(m.source); err != nil {
		return err
	}
	for _, s := range m.managed {
		name, err := c.loadText(s.name)
		if err != nil {
			return err
		}
		a, err := m.loaded.ManagedVariable(name)
		if err != nil {
			return err
		}
		c.registry.variables[a.Address] = s
		if err := store(c, s.address, a.Address); err != nil {
			return err
		}
	}
	return nil
}

// resolve loads a symbol's module, and returns its name there.
func (s symbol) resolve(c *call) (string, error) {
	if err := s.module.load(c); err != nil {
		return "", err
	}
	return c.loadText(s.name)
}

func (c *call) findSymbol(address uint64) (*machine.Allocation, error) {
	s, isKnown := c.registry.variables[address]
	if !isKnown {
		return nil, c.blame(invalidSymbol, "is given %#x, which is no __device__ or __constant__ variable", address)
	}
	name, err := s.resolve(c)
	if err != nil {
		return nil, err
	}
	return s.module.loaded.Variable(name)
}
