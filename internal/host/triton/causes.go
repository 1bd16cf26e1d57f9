package triton

import (
	"fmt"
	"math"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/host/wire"
	"github.com/kspec-go/kspec/internal/ptx"
)

// tensorName is what a kernel calls a tensor. It is zero for one that no kernel has had as an argument.
type tensorName struct{ kernel, parameter string }

func (n tensorName) String() string {
	if n.kernel == "" {
		return "a tensor"
	}
	return fmt.Sprintf("%s of %s", n.parameter, n.kernel)
}

// cause is why bytes of a tensor are undefined.
type cause struct {
	// origin is nil if nothing wrote them.
	origin *memory.Origin
	// finding is the origin's, up to its effect. A later launch may rename the tensor that it was read from.
	finding result.Finding
	tensor  tensorName
}

// The numbers that Python knows by itself. It has 16 bits for one.
const (
	defined    = 0
	unwritten  = 1
	lastNumber = math.MaxInt16
)

// causes numbers them. Those that differ only in the thread and the element share a number, and the latest stands for all.
type causes struct {
	all     []cause
	numbers map[causeKey]uint64
}

type causeKey struct {
	tensor     tensorName
	cause      memory.Cause
	at         ptx.Position
	isComputed bool
}

func newCauses() *causes {
	return &causes{all: make([]cause, unwritten+1), numbers: map[causeKey]uint64{}}
}

func (c *causes) numbered(number uint64) cause { return c.all[min(number, uint64(len(c.all)-1))] }

func (c *causes) number(origin *memory.Origin, tensor tensorName) uint64 {
	key := causeKey{tensor: tensor}
	if origin != nil {
		key = causeKey{tensor, origin.Cause, origin.At, origin.IsComputed}
	}
	number, isKnown := c.numbers[key]
	switch {
	case isKnown && c.all[number].origin == origin:
		return number
	case isKnown:
	case len(c.all) > lastNumber:
		return unwritten
	default:
		number = uint64(len(c.all))
		c.all, c.numbers[key] = append(c.all, cause{}), number
	}
	c.all[number] = cause{origin: origin, tensor: tensor}
	if origin != nil {
		c.all[number].finding = origin.Finding("")
	}
	return number
}

// observation says that torch has read undefined elements of a tensor, or copied them to the CPU.
type observation struct {
	Reader     string
	OnlyCopied bool
	Site       ptx.Position
	Shape      []int64
	// Elements has, for each cause, how many there are, and the first in row-major order.
	Elements []struct {
		Cause        uint64
		First, Count int64
	}
}

func (s *session) observe(o observation, _ wire.Message) (answer, error) {
	s.at(o.Site)
	for _, elements := range o.Elements {
		f := s.causes.numbered(elements.Cause).observed(o)
		f.Details = append(slices.Clip(f.Details), fmt.Sprintf("that holds for %d of its elements, of which the first is %v of %v",
			elements.Count, indexOf(elements.First, o.Shape), o.Shape))
		s.machine.Report(f)
	}
	return answer{fields: object{"faults": s.takeFaults()}}, nil
}

// observed is only a warning where bytes that nothing wrote are merely copied, as honest programs do with padding.
func (c cause) observed(o observation) result.Finding {
	f := c.finding
	switch {
	case c.origin != nil:
		f.Message += fmt.Sprintf("reaches %v, which %s reads at %v", c.tensor, o.Reader, o.Site)
	case c.tensor.kernel == "":
		f.Kind, f.Message = result.Uninitialised, o.Reader+" reads elements of torch.empty that nothing wrote"
	default:
		f.Kind, f.Message = result.UnwrittenOutput, fmt.Sprintf("%s reads elements that nothing wrote in %v", o.Reader, c.tensor)
	}
	f.Warning = o.OnlyCopied && (c.origin == nil || c.origin.Cause == memory.Unwritten && !c.origin.IsComputed)
	return f
}

func indexOf(element int64, shape []int64) []int64 {
	index := make([]int64, len(shape))
	for axis, extent := range slices.Backward(shape) {
		index[axis], element = element%max(extent, 1), element/max(extent, 1)
	}
	return index
}
