// Package race finds accesses to memory that nothing orders.
//
// Each access gets a Stamp, which names its thread, its site and the epoch of its block. A Shadow keeps the stamps
// of a page of memory. A Block and its Warps know what happens before their threads, and are told of each
// synchronisation. Warp.Read and Warp.Write hold the one against the other, and return the conflicts.
// An Agent does the same for an asynchronous operation.
package race

import "github.com/kspec-go/kspec/internal/ptx"

// Scope is the set of threads that an operation synchronises with.
type Scope uint8

// The scopes, narrowest first.
const (
	BlockScope Scope = iota
	ClusterScope
	DeviceScope
	scopes
)

// Distance is how far apart two threads are: the smallest group that holds both.
type Distance uint8

// The distances, nearest first.
const (
	SameThread Distance = iota
	SameWarp
	SameBlock
	SameCluster
	SameDevice
)

// Reach is the distance of the furthest threads in the scope.
func (s Scope) Reach() Distance { return SameBlock + Distance(s) }

// Order is how an operation orders the accesses around it.
type Order struct {
	Scope            Scope
	Acquire, Release bool
}

// Updates is a set of ways to change memory, such as a signed maximum. Each kernel numbers its own.
type Updates uint64

// Use is what an access does to memory, as far as races go.
type Use struct {
	Reads, Writes bool
	Volatile      bool
	// Strong marks atomics, accesses with a memory order, and loads that serve as such.
	Strong bool
	// Spins marks a load that a loop waits on.
	Spins bool
	// Observes marks an atomic whose result is used, as a ticket's is.
	Observes bool
	// Accumulates marks an atomic that builds up a sum or an extreme, rather than raising a flag.
	Accumulates bool
	// Flag marks a volatile store that follows a fence, and a volatile load of a flag that stops work early.
	Flag bool
	// Updates is how an atomic changes memory. Saves is not 0 for a plain load that only decides whether an atomic
	// on its address is needed, and has the updates that it may miss.
	Updates, Saves Updates
	// NonCoherent marks a load through the read-only cache.
	NonCoherent bool
	// MayBeDead marks a plain load, which compilers also run in threads that drop its value.
	MayBeDead bool
	// Staged marks a plain load whose value is in shared memory, and past a barrier, before the next flag is raised.
	Staged bool
	// Queue is set for the accesses of an Agent.
	Queue Queue
}

// Site is the accesses of one sort on one line.
type Site struct {
	// Index is its place in Kernel.Sites.
	Index int
	At    ptx.Position
	// Caller is the kernel's line that led there, if At is in an inlined function.
	Caller ptx.Position
	Use
	Order
}

// Verb says what the site does, for a message.
func (s *Site) Verb() string {
	switch {
	case s.Reads && s.Writes:
		return "updates"
	case s.Writes:
		return "writes"
	}
	return "reads"
}

// Kernel is what the detector needs to know of the code.
type Kernel struct {
	Sites []*Site
	// Reach is how far apart threads can be that it synchronises other than as a whole warp or a whole block.
	Reach Distance
	// Releases is true if it has a fence or a release. Otherwise its atomics order nothing.
	Releases bool
	// Converged is true if its warps never diverge, as Triton's do not. A warp's loads then precede its later stores.
	Converged bool
}

// Detector is what the blocks of one launch share. It does not change while they run.
type Detector struct {
	kernel      Kernel
	stamps      stampLayout
	clusterSize int64
	// followsStaged is set by FollowStagedLoads.
	followsStaged bool
	// Off makes synchronisation cost nothing, for a launch whose accesses are not checked.
	Off bool
	// Plain has it check each cell by itself, which tests hold the short cuts against.
	Plain bool
	// Exhaustive is nil, or marks by index the sites of which every read that races must be returned, not just one.
	Exhaustive []bool
}

// NewDetector returns the detector for a launch of so many blocks.
func NewDetector(kernel Kernel, blocks, clusterSize int64) *Detector {
	return &Detector{kernel: kernel, stamps: newStampLayout(blocks), clusterSize: clusterSize}
}

// Site returns where an access was made.
func (d *Detector) Site(access Stamp) *Site { return d.kernel.Sites[access.site()] }

// Block returns the ordinal of the block that made an access.
func (d *Detector) Block(access Stamp) int64 { return d.stamps.block(access) }

func (d *Detector) isExhaustive(site int) bool { return d.Exhaustive != nil && d.Exhaustive[site] }
