package emu

import (
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

// channel is the bulk copies of a block that end on one mbarrier. The race checker takes it for their thread.
type channel struct {
	bar *mbarrier
	// receivers is set for the channel of a multicast's source, which the mbarrier of any receiver ends.
	receivers uint32
	// last is the write of the last copy, and lastSent that of the last from shared memory.
	last, lastSent race.Stamp
}

func (c *channel) note(write race.Stamp, source ptx.Space) {
	c.last = write
	if source == ptx.Shared {
		c.lastSent = write
	}
}

// channels are those of a block, by their numbers.
type channels []channel

func (c *channels) number(bar *mbarrier, receivers uint32) int {
	number := slices.IndexFunc(*c, func(known channel) bool { return known.bar == bar && known.receivers == receivers })
	if number >= 0 {
		return number
	}
	if len(*c) == race.MaxChannels {
		panic(&device.UnsupportedError{What: fmt.Sprintf("a block that copies to more than %d mbarriers", race.MaxChannels)})
	}
	*c = append(*c, channel{bar: bar, receivers: receivers})
	return len(*c) - 1
}
