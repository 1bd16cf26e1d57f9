package program

import (
	"slices"
	"sync"
)

// Family is a group of instructions that are not plain arithmetic, as the manual lists it.
type Family struct {
	Opcodes []string
	Forms   string
	lower   func(*decoder)
}

const copyForms = "cp.async.ca, .cg and .mbarrier.arrive; cp.async.bulk and cp.reduce.async.bulk, " +
	"plain and as tiles of 1 to 5 dimensions, with multicast and prefetch; the groups of both; no im2col"

// Families lists every supported opcode that package arith does not define.
func Families() []Family {
	return slices.Concat([]Family{
		{[]string{"mov"}, "registers, constants, addresses and special registers; packing and unpacking", (*decoder).lowerMove},
		{[]string{"cvta"}, "to and from global, shared, local, const and param", (*decoder).lowerConvertAddress},
		{[]string{"isspacep"}, "global, shared and local", (*decoder).lowerIsSpace},
		{[]string{"mapa"}, "shared and generic addresses", (*decoder).lowerMapAddress},
		{[]string{"getctarank"}, "shared and generic addresses", (*decoder).lowerRankOfAddress},
		{[]string{"ld", "ldu"}, "every space, vector width, memory order and cache hint", (*decoder).lowerLoad},
		{[]string{"st"}, "as ld; st.async to a cluster's shared memory", (*decoder).lowerStore},
		{[]string{"atom", "red"}, "every operation, scope and order, up to 64 bits an element; red.async", (*decoder).lowerAtomic},
		{[]string{"cp"}, copyForms, (*decoder).lowerAsyncCopy},
		{[]string{"tensormap"}, "replace and cp_fenceproxy", (*decoder).lowerTensorMap},
		{[]string{"fence", "membar"}, "every scope and order; proxy.async, proxy.tensormap and mbarrier_init", (*decoder).lowerFence},
		{[]string{"bar", "barrier"}, "sync, arrive and red on 16 names; bar.warp.sync; barrier.cluster", (*decoder).lowerBarrier},
		{[]string{"mbarrier"}, "init, inval, arrive, arrive_drop, expect_tx, complete_tx, test_wait, try_wait, pending_count", (*decoder).lowerMbarrier},
		{[]string{"shfl"}, "sync.up, .down, .bfly and .idx", (*decoder).lowerShuffle},
		{[]string{"vote"}, "sync.all, .any, .uni and .ballot", (*decoder).lowerVote},
		{[]string{"match"}, "any and all", (*decoder).lowerMatch},
		{[]string{"redux"}, "add, min, max, and, or and xor", (*decoder).lowerRedux},
		{[]string{"elect"}, "sync", (*decoder).lowerElect},
		{[]string{"activemask"}, "b32", (*decoder).lowerActiveMask},
		{[]string{"bra", "brx"}, "labels and branch tables", (*decoder).lowerBranch},
		{[]string{"call"}, "direct, indirect and recursive; vprintf and __assertfail", (*decoder).lowerCall},
		{[]string{"ret", "exit", "trap", "brkpt"}, "all", (*decoder).lowerEnd},
		{[]string{"createpolicy"}, "gives a policy that changes nothing", (*decoder).lowerCreatePolicy},
		{[]string{"prefetch", "prefetchu", "applypriority", "nanosleep", "griddepcontrol", "pmevent"}, "accepted; they change nothing", func(*decoder) {}},
	}, matrixFamilies())
}

var lowerings func() map[string]func(*decoder)

// An initialiser would be a cycle, since calls are lowered by lowering their bodies.
func init() {
	lowerings = sync.OnceValue(func() map[string]func(*decoder) {
		byOpcode := map[string]func(*decoder){}
		for _, family := range Families() {
			for _, opcode := range family.Opcodes {
				byOpcode[opcode] = family.lower
			}
		}
		return byOpcode
	})
}
