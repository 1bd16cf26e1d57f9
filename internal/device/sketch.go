package device

// Scouting says how the emulator guesses at what all the blocks of a grid do, for far less than it costs to run them.
type Scouting uint8

const (
	// ScoutBlocks takes each block for one job.
	ScoutBlocks Scouting = iota + 1
	// ScoutTrips takes each trip of a block's loop over tiles for one, if it has such a loop.
	ScoutTrips
)

// Sketch is such a guess. It follows from the index arithmetic of each block's first thread.
type Sketch struct {
	Jobs     int
	Oddities Oddity
	// Outcomes counts how often each predicate was false, and true. Launches of one entry give the same order.
	Outcomes []int
}

// Oddity is a set of ways in which jobs differ from those that each take another tile of a rectangle.
type Oddity uint8

const (
	// Twins are jobs with the same addresses.
	Twins Oddity = 1 << iota
	// Idlers store nothing, where others do.
	Idlers
	// Lopsided stores do not have their mean halfway between the first and the last.
	Lopsided
)
