package emu

import (
	"slices"
	"sync"

	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/native"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

// kernel is what the launches of one entry share.
type kernel struct {
	program *program.Program
	// code is nil on the portable path.
	code *native.Code
	screening
	ofBlock, ofThread []special
	// polls is true if a loop waits on a flag, and listens if a cluster may learn anything from another.
	polls, listens bool
	// smallestSum is the size of the narrowest atomic that may be one.
	smallestSum int
	// thawing has the instructions that froze an allocation which was then written. They freeze no more.
	thawing sync.Map
	// storage has that of blocks whose launch has ended. A check makes thousands of small launches.
	storage sync.Pool
}

// blockStorage is the large parts of a block. What they hold from an earlier one is never read.
type blockStorage struct {
	registers []registerFile
	// pages and screens have one for each shared variable.
	pages   []memory.Page
	screens []race.Screen
}

func (k *kernel) takeStorage() *blockStorage {
	if storage, found := k.storage.Get().(*blockStorage); found {
		return storage
	}
	return &blockStorage{pages: make([]memory.Page, len(k.program.Shared)), screens: make([]race.Screen, len(k.program.Shared))}
}

func (s *blockStorage) registersOf(warp, count int) registerFile {
	if warp == len(s.registers) {
		s.registers = append(s.registers, make(registerFile, count))
	}
	return s.registers[warp]
}

type kernelKey struct {
	entry           *ptx.Function
	cover, portable bool
}

func newKernel(module *ptx.Module, key kernelKey) (*kernel, error) {
	options := program.Options{Cover: key.cover}
	if !key.portable && native.Available() {
		options.Batches = native.Computes
	}
	p, err := program.Decode(module, key.entry, options)
	if err != nil {
		return nil, err
	}
	k := &kernel{program: p, screening: newScreening(p)}
	k.describeCommunication()
	k.ofBlock, k.ofThread = specialsOf(p, program.PerBlock), specialsOf(p, program.PerThread)
	if options.Batches != nil {
		k.code, err = native.Compile(p)
	}
	return k, err
}

func (k *kernel) describeCommunication() {
	k.polls = slices.ContainsFunc(k.program.Loops, func(loop *program.Loop) bool { return loop.Polls })
	k.listens, k.smallestSum = k.polls, race.MaxAccessBytes
	for at := range k.program.Steps {
		s := &k.program.Steps[at]
		k.listens = k.listens || s.Access != nil && s.Access.Space != ptx.Shared && observes(s.Access)
		if maySum(s) {
			k.smallestSum = min(k.smallestSum, s.Access.Size)
		}
	}
}

// registers is the size of a warp's register file.
func (k *kernel) registers() int {
	if k.code != nil {
		return k.code.Registers
	}
	return k.program.Registers
}

const maxCachedKernels = 256

// kernelCache prepares each kernel once, however many goroutines ask for it.
type kernelCache struct {
	mu      sync.Mutex
	kernels map[kernelKey]func() (*kernel, error)
}

func (c *kernelCache) prepare(module *ptx.Module, key kernelKey) (*kernel, error) {
	c.mu.Lock()
	prepare := c.kernels[key]
	if prepare == nil {
		if c.kernels == nil || len(c.kernels) == maxCachedKernels {
			c.kernels = map[kernelKey]func() (*kernel, error){}
		}
		prepare = sync.OnceValues(func() (*kernel, error) { return newKernel(module, key) })
		c.kernels[key] = prepare
	}
	c.mu.Unlock()
	return prepare()
}
