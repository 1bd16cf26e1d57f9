package race

// Kind is a sort of conflict.
type Kind uint8

// The kinds.
const (
	Unordered     Kind = iota
	Lockstep           // both are volatile, and in one warp
	StaleRead          // a load through the read-only cache follows a write
	UnfencedWrite      // an agent follows an ordinary write with no proxy fence between
	UnfencedMap        // the same, where it reads a tensor map
	UnfencedRead       // an agent's write follows an ordinary read with no proxy fence between
	SameValue          // the value is the same whichever comes first
	SavedAtomic        // a load that only saves an atomic meets one
	EarlyFlag          // Triton has one thread raise a flag that its block's other warps are still to test
)

// IsHarmless reports whether it only warns, since the result is the same in either order or honest kernels do it.
func (k Kind) IsHarmless() bool { return k >= UnfencedRead }

// LacksFence reports whether the accesses are in order but for a proxy fence.
func (k Kind) LacksFence() bool { return k >= UnfencedWrite && k <= UnfencedRead }

// Conflict is two accesses to one place, of which one writes, that needed an order.
type Conflict struct {
	Kind Kind
	// Current is the access that was checked.
	Current, Earlier Stamp
	Distance         Distance
	// At is the byte of the page.
	At int
}

func (c *check) add(kind Kind, earlier Stamp, cell int) {
	found := Conflict{kind, c.me, earlier &^ silentWrite, c.distance(earlier), cell << c.shadow.shift}
	c.warp.conflicts = append(c.warp.conflicts, found)
}

// conflict looks into two accesses to one cell, of which one writes.
func (c *check) conflict(other Stamp, cell int, sameValue bool) {
	if other.IsAsync() && c.warp.follows(other) {
		return
	}
	mine, theirs, apart := c.site, c.detector.Site(other), c.distance(other)
	if c.synchronise(mine, theirs, apart, cell) || c.warp.Follows(other, c.me.Lane()) || c.sawFlag(theirs, cell) {
		return
	}
	switch {
	case theirs.Staged && c.warp.followsStaged(other):
	case apart == SameWarp && !theirs.Writes && c.detector.kernel.Converged:
	case mine.Saves&theirs.Updates != 0 && signals(theirs, apart) || theirs.Saves&mine.Updates != 0 && signals(mine, apart):
		c.add(SavedAtomic, other, cell)
	case apart == SameBlock && c.detector.kernel.Converged && (testsThenRaises(mine, theirs) || testsThenRaises(theirs, mine)):
		c.add(EarlyFlag, other, cell)
	case sameValue && (!mine.Reads || !mine.Writes):
		c.add(SameValue, other, cell)
	case apart == SameWarp && mine.Volatile && theirs.Volatile:
		c.add(Lockstep, other, cell)
	default:
		c.add(Unordered, other, cell)
	}
}

// testsThenRaises reports whether a load comes, in the code, before an atomic that only raises a flag and releases.
func testsThenRaises(load, atomic *Site) bool {
	raises := atomic.Reads && atomic.Writes && atomic.Release && !atomic.Accumulates && !atomic.Observes
	return raises && !load.Writes && load.Index < atomic.Index
}

// signals reports whether an access is meant for a thread that far away.
func signals(site *Site, apart Distance) bool {
	return (site.Strong || site.Volatile && site.Writes) && apart <= site.Scope.Reach()
}

// synchronise reports whether two accesses are meant to meet without an order, as atomics and flags are.
func (c *check) synchronise(a, b *Site, apart Distance, cell int) bool {
	if !signals(a, apart) || !signals(b, apart) {
		return false
	}
	if !b.Writes {
		a, b = b, a
	}
	switch {
	case !a.Volatile || a.Spins:
		return true
	case a.Writes:
		return !b.Volatile || c.awaited(cell) != 0
	case !b.Volatile:
		// To look once at a sum that others still add to is to miss a barrier.
		return !b.Accumulates
	}
	// In shared memory a volatile read that merely steers a branch is far more often part of a reduction than a flag.
	return (a.Flag || b.Flag) && c.shadow.global && apart != SameWarp
}

// awaited returns the latest read of a cell if a loop waits on it, or else 0.
func (c *check) awaited(cell int) Stamp {
	if read := stampAt(c.shadow.reads.latest, cell); read != 0 && c.detector.Site(read).Spins {
		return read
	}
	return 0
}

// sawFlag reports whether a write to a flag is ordered before this access by a wait for it, as when the waiter resets it.
func (c *check) sawFlag(write *Site, cell int) bool {
	if !write.Writes || !write.Strong && !write.Volatile {
		return false
	}
	wait := c.awaited(cell)
	return wait != 0 && c.warp.Follows(wait, c.me.Lane())
}
