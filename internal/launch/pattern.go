package launch

import "bytes"

// The lowest byte tells the patterns apart. From 0x81 up they are NaN in every float type,
// so that a kernel which reads one spoils its result.
const (
	firstGuardTag = 0x81
	guardTags     = 0x70
	poisonTag     = 0xf3
)

func pattern(itemSize int, tag byte) []byte {
	item := bytes.Repeat([]byte{0xa5}, itemSize)
	item[itemSize-1] = 0xff
	item[max(itemSize-2, 0)] = 0xf5
	item[0] = tag
	return item
}

// guardPattern differs between buffers, so that copying one's guard band into another's shows.
func guardPattern(itemSize, buffer int) []byte {
	return pattern(itemSize, byte(firstGuardTag+buffer%guardTags))
}

// poison is what an output holds before a launch.
type poison func(itemSize int) []byte

func firstPoison(itemSize int) []byte { return pattern(itemSize, poisonTag) }

// secondPoison differs from the first in every bit.
func secondPoison(itemSize int) []byte {
	item := firstPoison(itemSize)
	for i := range item {
		item[i] = ^item[i]
	}
	return item
}
