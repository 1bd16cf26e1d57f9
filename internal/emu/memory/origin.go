package memory

import (
	"fmt"
	"sync/atomic"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/ptx"
)

// Cause is why bits are undefined.
type Cause uint8

// The causes.
const (
	Unwritten     Cause = iota // they were read from memory that nothing wrote
	AbsentLane                 // they were shuffled from a lane that took no part
	MaskedLoad                 // they were left out by a masked load of Triton's that has no `other`
	HarmlessRace               // as Race, but the value is the same in either order
	Race                       // they were read in a race; only a survey follows these
	UnsetRegister              // they were in a register that nothing set
)

// Origin is where undefined bits entered a kernel. It stays true after the launch.
type Origin struct {
	Cause         Cause
	At            ptx.Position
	Block, Thread device.Dim3
	// The place that was read: a byte of a region, or a lane.
	Region *Region
	Offset int64
	// Launch is what the space's was then.
	Launch any
	// IsComputed is true once arithmetic has worked on the bits. Until then they were only moved, as padding is.
	IsComputed bool

	computed atomic.Pointer[Origin]
}

// Computed is the origin of what arithmetic makes of the bits.
func (o *Origin) Computed() *Origin {
	// A survey knows its origins by their addresses.
	if o.IsComputed || o.Cause == Race || o.Cause == HarmlessRace {
		return o
	}
	if o.computed.Load() == nil {
		o.computed.CompareAndSwap(nil, &Origin{
			Cause: o.Cause, At: o.At, Block: o.Block, Thread: o.Thread, Region: o.Region, Offset: o.Offset,
			Launch: o.Launch, IsComputed: true,
		})
	}
	return o.computed.Load()
}

// Yields reports whether another origin tells more, where the bits of both meet in one register.
func (o *Origin) Yields() bool { return o.Cause >= Race }

// Finding says that the bits have an effect, such as "reaches y[0] at k.cu:9".
func (o *Origin) Finding(effect string) result.Finding {
	f := result.Finding{Kind: result.Uninitialised, File: o.At.File, Line: o.At.Line}
	f.Details = []string{fmt.Sprintf("thread %v of block %v", o.Thread, o.Block)}
	var advice string
	switch o.Cause {
	case Unwritten:
		f.Message = fmt.Sprintf("reads %s before anything writes it", o.Region.Describe(o.Offset))
		advice = "it starts as garbage, not as zeros; write it first, padding included"
	case AbsentLane:
		f.Kind = result.DivergentSync
		f.Message = fmt.Sprintf("shuffles from lane %d, which has exited or is not in the mask", o.Offset)
		advice = "keep every lane alive up to the shuffle, and give the spare ones a neutral value"
	case MaskedLoad:
		f.Message, f.Details = "loads with a mask and no `other`, which leaves the masked elements undefined", nil
		advice = "give the load a neutral value, such as other=0 for a sum"
	default:
		f.Message, f.Details = "uses a variable that was never set", nil
		advice = "give it a value on every path"
	}
	f.Message, f.Details = f.Message+", and the value "+effect, append(f.Details, plain.Hint("%s", advice))
	return f
}
