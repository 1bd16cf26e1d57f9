package machine

import (
	"errors"
	"fmt"
)

func (l *Ledger) memory() (free, total int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.limit - l.used, l.limit
}

// reserve takes size bytes of the run's memory, and reports whether it had them.
func (l *Ledger) reserve(size int64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if size > l.limit-l.used {
		return false
	}
	l.used += size
	return true
}

func (l *Ledger) release(size int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.used -= size
}

// starve notes an allocation that failed for the limit's sake alone.
func (l *Ledger) starve(allocation string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.starved == "" {
		l.starved = fmt.Sprintf("%s failed, as the limit of memory is %d MiB; raise it with --memory", allocation, l.limit>>20)
		l.notes = append(l.notes, l.starved)
	}
}

// Starved says which allocation failed that a GPU would have made, or is nil.
func (l *Ledger) Starved() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.starved == "" {
		return nil
	}
	return errors.New(l.starved)
}
