package cudart

import (
	"cmp"
	"slices"
)

// captureMode is a cudaStreamCaptureMode. It says whose captures forbid a thread the calls that may wait.
type captureMode uint32

const (
	globalMode captureMode = iota
	threadLocalMode
	relaxedMode
)

// capture turns the work of some streams into a graph.
type capture struct {
	graph  *graph
	handle uint64
	mode   captureMode
	thread *thread
	// streams has that which began it first.
	streams       []*stream
	isInvalidated bool
}

var captureFunctions = map[string]any{
	"cudaStreamBeginCapture": beginCapture,
	"cudaStreamEndCapture":   endCapture,
	"cudaStreamIsCapturing":  func(c *call, s *stream, out pointer) error { return store(c, out, s.captureStatus()) },
	"cudaStreamGetCaptureInfo": func(c *call, s *stream, status pointer, id, graph, nodes, _, count uint64) error {
		if err := store(c, status, s.captureStatus()); err != nil || s.capture == nil {
			return err
		}
		if nodes != 0 {
			return c.unsupported(" for the nodes that come last")
		}
		return cmp.Or(store(c, id, s.capture.handle), store(c, graph, s.capture.handle), store(c, count, int64(len(s.frontier))))
	},
	"cudaThreadExchangeStreamCaptureMode": func(c *call, mode pointer) error {
		earlier := c.thread.captureMode
		return cmp.Or(c.load(mode, &c.thread.captureMode), store(c, mode, earlier))
	},
}

func (s *stream) captureStatus() int32 {
	const none, active, invalidated = 0, 1, 2
	switch {
	case s.capture == nil:
		return none
	case s.capture.isInvalidated:
		return invalidated
	}
	return active
}

func beginCapture(c *call, s *stream, mode captureMode) error {
	switch {
	case s == c.legacy:
		return c.blame(captureUnsupported, "is given the legacy default stream")
	case s.capture != nil:
		return illegalState
	}
	g := &graph{}
	s.capture = &capture{graph: g, handle: c.newHandle(g), mode: mode, thread: c.thread, streams: []*stream{s}}
	c.captures = append(c.captures, s.capture)
	return nil
}

func endCapture(c *call, s *stream, out uint64) error {
	ending := s.capture
	switch {
	case ending == nil:
		return illegalState
	case ending.streams[0] != s:
		return c.invalidate(captureUnmatched, ending)
	}
	isJoined := ending.isJoined()
	for _, member := range ending.streams {
		member.capture, member.frontier = nil, nil
	}
	c.captures = slices.DeleteFunc(c.captures, func(other *capture) bool { return other == ending })
	switch {
	case ending.isInvalidated:
		return cmp.Or(store(c, out, uint64(0)), error(captureInvalidated))
	case !isJoined:
		return cmp.Or(store(c, out, uint64(0)), c.blame(captureUnjoined, "has not waited for the work of another stream"))
	}
	return store(c, out, ending.handle)
}

// isJoined reports whether the first stream follows the work of all the others.
func (k *capture) isJoined() bool {
	followed := map[*node]bool{}
	for pending := slices.Clone(k.streams[0].frontier); len(pending) > 0; pending = pending[1:] {
		if n := pending[0]; !followed[n] {
			followed[n] = true
			pending = append(pending, n.after...)
		}
	}
	return !slices.ContainsFunc(k.streams, func(s *stream) bool {
		return slices.ContainsFunc(s.frontier, func(n *node) bool { return !followed[n] })
	})
}

func (k *capture) add(c *call, s *stream, w work) error {
	if k.isInvalidated {
		return captureInvalidated
	}
	n := k.graph.add(c, w, s.frontier)
	n.stream, s.frontier = s, []*node{n}
	return nil
}

// join has a stream follow some of the capture's nodes, and so take part in it.
func (k *capture) join(c *call, s *stream, nodes []*node) error {
	switch {
	case !slices.Contains(c.captures, k):
		return c.blame(invalidValue, "is given an event of a capture that has ended")
	case s == c.legacy:
		return c.invalidate(captureImplicit, k)
	case s.capture == nil:
		s.capture = k
		k.streams = append(k.streams, s)
	case s.capture != k:
		return c.invalidate(captureMerge, k, s.capture)
	}
	for _, n := range nodes {
		if !slices.Contains(s.frontier, n) {
			s.frontier = append(slices.Clip(s.frontier), n)
		}
	}
	return nil
}

// invalidate spoils captures that do not allow the call. It returns nil if there are none.
func (c *call) invalidate(why status, captures ...*capture) error {
	for _, k := range captures {
		k.isInvalidated = true
	}
	if len(captures) == 0 {
		return nil
	}
	return c.blame(why, "is not allowed while a graph is being captured")
}

func (c *call) invalidateIf(why status, forbids func(*capture) bool) error {
	return c.invalidate(why, slices.DeleteFunc(slices.Clone(c.captures), func(k *capture) bool { return !forbids(k) })...)
}

// refuseWhileCapturing is for a call that may wait for the device.
func (c *call) refuseWhileCapturing() error {
	return c.invalidateIf(captureUnsupported, func(k *capture) bool {
		if k.thread == c.thread {
			return k.mode != relaxedMode && c.thread.captureMode != relaxedMode
		}
		return k.mode == globalMode && c.thread.captureMode == globalMode
	})
}

// refuseLegacy is for a use of a stream. The legacy one would have to wait for any blocking stream that is captured.
func (c *call) refuseLegacy(s *stream) error {
	isBlocking := func(member *stream) bool { return member.flags != nonBlocking }
	return c.invalidateIf(captureImplicit, func(k *capture) bool {
		return s == c.legacy && slices.ContainsFunc(k.streams, isBlocking)
	})
}
