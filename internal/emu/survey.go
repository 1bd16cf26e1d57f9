package emu

import (
	"errors"

	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/race"
)

// Compilers run a load in threads that do not need its value: they hoist it out of its condition, and Triton repeats it
// in every thread that has no element of its own. A race on such a dead read does no harm, and its author cannot mend it.
//
// So a plain read that races is only a suspect at first. The launch runs again and traces the suspects' values as it
// would undefined bits. If one reaches global memory, an address or a branch with effects, the races of its site are real.
// A last attempt then leaves out the reads that are still suspects, and reports the rest.

// survey is what a launch knows of its suspects. It does not change during an attempt.
type survey struct {
	// tracing is true if the attempt follows the suspects' values.
	tracing bool
	// sites marks by index those that have suspects. It is nil while none has.
	sites []bool
	reads map[suspectKey]uint32
	// origins has what marks the values of each charge. It is nil for one that is proved.
	origins map[charge]*memory.Origin
}

// charge is the races of one site that are harmless, or those that are not. Each is proved by itself.
type charge struct {
	site     int
	harmless bool
}

// suspectKey is a warp's reads, in one epoch, of one cache line. Its value in a map is their lanes.
type suspectKey struct {
	charge charge
	warp   race.Stamp
	line   uint64
}

const cacheLineBytes = 128

// suspects are the reads that one worker found to race, each with the first cluster in which it did.
type suspects map[suspectKey]suspectLanes

type suspectLanes struct {
	lanes   uint32
	cluster int64
}

// valueUsed ends an attempt in which the value of a suspect had an effect.
type valueUsed struct{ origin *memory.Origin }

func (valueUsed) Error() string { return "a value that was read in a race is used" }

func (s *survey) suspects(site *race.Site) bool { return s.sites != nil && s.sites[site.Index] }

func (s *survey) isProved(c charge) bool {
	origin, known := s.origins[c]
	return known && origin == nil
}

// originOf returns what marks the value of a read, or nil if the read is no suspect.
func (s *survey) originOf(site *race.Site, read race.Stamp, address uint64) *memory.Origin {
	for _, c := range [...]charge{{site.Index, false}, {site.Index, true}} {
		origin := s.origins[c]
		if origin != nil && s.reads[suspectKey{c, read.OfWarp(), address / cacheLineBytes}]>>read.Lane()&1 != 0 {
			return origin
		}
	}
	return nil
}

// defers reports whether a conflict must wait for a survey, and then notes its read as a suspect.
func (w *worker) defers(conflict race.Conflict, address uint64) bool {
	read := conflict.Current
	if !w.attempt.detector.Site(read).MayBeDead {
		read = conflict.Earlier
	}
	site, survey := w.attempt.detector.Site(read), &w.launch.survey
	c := charge{site.Index, conflict.Kind.IsHarmless()}
	if !site.MayBeDead || survey.isProved(c) {
		return false
	}
	if w.suspects == nil {
		w.suspects = suspects{}
	}
	key := suspectKey{c, read.OfWarp(), address / cacheLineBytes}
	w.suspects[key] = suspectLanes{w.suspects[key].lanes | 1<<read.Lane(), w.log.cluster}
	if survey.sites == nil {
		// Most races are real, which the first few reads are enough to prove.
		w.log.stop()
	}
	return true
}

// suspects merges those of the workers into what one worker would have found.
func (a *attempt) suspects() map[suspectKey]uint32 {
	found := map[suspectKey]uint32{}
	for _, w := range a.workers {
		for key, reads := range w.suspects {
			if a.queue.needs(reads.cluster) {
				found[key] |= reads.lanes
			}
		}
	}
	return found
}

// advance takes in the suspects that an attempt found and the error that ended it, and reports whether another is needed.
func (s *survey) advance(found map[suspectKey]uint32, err error, sites int) bool {
	if s.sites == nil && len(found) > 0 {
		s.sites, s.reads, s.origins = make([]bool, sites), map[suspectKey]uint32{}, map[charge]*memory.Origin{}
	}
	for key, lanes := range found {
		s.reads[key] |= lanes
		if s.origins[key.charge] == nil {
			s.origins[key.charge] = newSuspectOrigin(key.charge)
		}
	}
	used, proved := errors.AsType[valueUsed](err)
	wasTracing, open := s.tracing, false
	clear(s.sites)
	for c, origin := range s.origins {
		if origin == used.origin {
			s.origins[c] = nil
		} else if origin != nil {
			s.sites[c.site], open = true, true
		}
	}
	s.tracing = open && (proved || len(found) > 0)
	return wasTracing || s.tracing
}

func newSuspectOrigin(c charge) *memory.Origin {
	if c.harmless {
		return &memory.Origin{Cause: memory.HarmlessRace}
	}
	return &memory.Origin{Cause: memory.Race}
}

// checkUnused ends the attempt if bits that have an effect are a suspect's.
func checkUnused(from *memory.Origin) {
	if isSuspect(from) {
		panic(halt{valueUsed{from}})
	}
}

func isSuspect(o *memory.Origin) bool {
	return o.Cause == memory.Race || o.Cause == memory.HarmlessRace
}
