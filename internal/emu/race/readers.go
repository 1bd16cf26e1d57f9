package race

import "slices"

// PieceBytes is the unit in which agents read shared memory.
const PieceBytes = 16

// readers is the agents that have read a piece of shared memory, each with its last read. A trail would not do, since
// a later read by the same thread does not end them. The lists never change, so the pieces of a tile share one.
type readers struct {
	read Stamp
	rest *readers
}

// without leaves out the read that ends no later than another, if there is one.
func (r *readers) without(later Stamp, d *Detector) *readers {
	if r == nil {
		return nil
	}
	if (r.read^later)&d.stamps.who == 0 && d.Site(r.read).Queue == d.Site(later).Queue {
		return r.rest
	}
	if rest := r.rest.without(later, d); rest != r.rest {
		return &readers{r.read, rest}
	}
	return r
}

// readersMemo adds an agent to the readers of piece after piece.
type readersMemo struct {
	agent    *Agent
	from, to *readers
}

func (m *readersMemo) add(at int) {
	shadow := m.agent.shadow
	if len(shadow.readers) == 0 {
		count := shadow.size/PieceBytes + 1
		shadow.readers = slices.Grow(shadow.readers, count)[:count]
		clear(shadow.readers)
	}
	list, mark := &shadow.readers[at/PieceBytes], m.agent.mark
	switch {
	case *list != nil && (*list).read == mark:
		return
	case *list != m.from || m.to == nil:
		m.from, m.to = *list, &readers{mark, (*list).without(mark, m.agent.detector)}
	}
	*list = m.to
}

// checkReaders holds an ordinary write against the agents that read its place.
func (c *check) checkReaders(span Span) {
	first := c.me
	for i := range span.Lanes {
		at := span.At + i*span.Size
		for r := c.shadow.readers[at/PieceBytes]; r != nil; r = r.rest {
			c.conflict(r.read, at>>c.shadow.shift, false)
		}
		c.me++
	}
	c.me = first
}

// meetReaders is checkReaders for an agent's write.
func (a *Agent) meetReaders(at, size int) {
	if len(a.shadow.readers) == 0 {
		return
	}
	checked := make([]Stamp, 0, 16)
	first := at / PieceBytes
	lists := a.shadow.readers[first : (at+size-1)/PieceBytes+1]
	for i, list := range lists {
		for r := list; r != nil; r = r.rest {
			if !slices.Contains(checked, r.read) {
				checked = append(checked, r.read)
				a.meet(r.read, (first+i)*PieceBytes>>a.shadow.shift, false)
			}
		}
	}
	if size >= PieceBytes && !a.site.Strong {
		clear(lists)
	}
}
