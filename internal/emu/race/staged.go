package race

// A load whose value was stored in shared memory before a barrier is over, and no later write can change what it got.
// So a flag that its block then raises needs no fence to let other blocks overwrite the place. PTX does not promise that,
// but CUB's compaction in place relies on it. Such flags carry a clock of their own, which orders only those loads.

// FollowStagedLoads turns that on. It costs a clock for each flag.
func (d *Detector) FollowStagedLoads() { d.followsStaged, d.kernel.Reach = true, SameDevice }

func (w *Warp) carriesStaged(shadow *Shadow, site *Site) bool {
	return w.block.detector.followsStaged && shadow.global && site.Scope == DeviceScope
}

func stagedKey(at int) flagKey { return flagKey{at: at, scope: scopes} }

// publishStaged is the part of Publish for staged loads.
func (w *Warp) publishStaged(shadow *Shadow, site *Site, span Span) {
	if !w.carriesStaged(shadow, site) {
		return
	}
	b := w.block
	over := b.staged.Join(w.staged).With(clockKey(b.ordinal, wholeBlock), b.barrierEpoch)
	for i := range span.Lanes {
		key, passed := stagedKey(span.At+i*span.Size), over
		if site.Reads {
			passed = shadow.flags[key].Join(over)
		}
		shadow.setFlag(key, passed)
	}
}

// subscribeStaged is that part of Subscribe. To draw a ticket is not to wait for those who drew the earlier ones.
func (w *Warp) subscribeStaged(shadow *Shadow, site *Site, at int) {
	if w.carriesStaged(shadow, site) && (site.Spins || !site.Writes) {
		w.staged = w.staged.Join(shadow.flags[stagedKey(at)])
	}
}

// followsStaged reports whether a flag has told the warp that a staged load is over.
func (w *Warp) followsStaged(load Stamp) bool {
	d := w.block.detector
	return d.coversWarp(w.block.staged, load) || d.coversWarp(w.staged, load)
}
