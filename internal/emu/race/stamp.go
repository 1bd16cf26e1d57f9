package race

import (
	"math/bits"

	"github.com/kspec-go/kspec/internal/emu/simd"
)

// Stamp identifies an access: from the top a flag, its block, epoch and site, a flag, and its thread.
// Zero is no access.
type Stamp uint64

const (
	threadBits       = 10
	siteBits         = 13
	laneMask   Stamp = simd.Lanes - 1
	threadMask Stamp = 1<<threadBits - 1
	// silentWrite marks a write that left the value as it was.
	silentWrite Stamp = 1 << threadBits
	siteShift         = threadBits + 1
	epochShift        = siteShift + siteBits
	// asyncBit marks the access of an Agent, which is thus never the thread's own, nor before a barrier.
	asyncBit Stamp = 1 << 63
)

// MaxSites bounds Kernel.Sites.
const MaxSites = 1 << siteBits

// SomeAccessAt is a stamp that tells only its site.
func SomeAccessAt(site *Site) Stamp { return Stamp(site.Index)<<siteShift | 1<<epochShift }

// Thread is the index, within its block, of the thread that made the access.
func (s Stamp) Thread() int { return int(s & threadMask) }

// IsAsync reports whether an Agent made it.
func (s Stamp) IsAsync() bool { return s&asyncBit != 0 }

// Lane is that thread's place in its warp.
func (s Stamp) Lane() int { return int(s & laneMask) }

// OfWarp is the stamp that lane 0 would have had, which stands for the whole warp.
func (s Stamp) OfWarp() Stamp { return s &^ laneMask }

func (s Stamp) warp() int { return s.Thread() / simd.Lanes }
func (s Stamp) site() int { return int(s>>siteShift) % MaxSites }

// stampLayout gives the epoch all the bits that the launch's blocks leave.
type stampLayout struct {
	blockShift int
	// who masks the block and the thread.
	who Stamp
}

func newStampLayout(blocks int64) stampLayout {
	shift := 63 - bits.Len64(uint64(blocks)|1)
	return stampLayout{shift, ^Stamp(0)<<shift | threadMask}
}

func (l stampLayout) firstOf(ordinal int64) Stamp { return Stamp(ordinal) << l.blockShift }
func (l stampLayout) block(s Stamp) int64         { return int64(s &^ asyncBit >> l.blockShift) }
func (l stampLayout) epoch(s Stamp) uint64        { return uint64(s&^l.who) >> epochShift }
func (l stampLayout) holds(epoch uint64) bool     { return epoch>>(l.blockShift-epochShift) == 0 }
