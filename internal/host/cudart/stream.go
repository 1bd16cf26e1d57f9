package cudart

import (
	"cmp"
	"time"

	"github.com/kspec-go/kspec/internal/host/machine"
)

type stream struct {
	queue    *machine.Stream
	flags    uint32
	priority int32
	// capture is set while the stream's work goes to a graph, where the next would follow the nodes of frontier.
	capture  *capture
	frontier []*node
}

// The handles of the default streams, and the one flag.
const (
	legacyHandle    = 1
	perThreadHandle = 2
	nonBlocking     = 1
)

func (c *call) findStream(handle uint64) (*stream, error) {
	switch {
	case handle == perThreadHandle || handle == 0 && c.perThread:
		if c.thread.stream == nil {
			c.thread.stream = &stream{queue: c.machine.NewStream(false)}
		}
		return c.thread.stream, nil
	case handle == legacyHandle || handle == 0:
		return c.legacy, nil
	}
	return lookUp[stream](c, handle)
}

// work is what a stream or a node of a graph does.
type work struct {
	kind nodeKind
	run  func(c *call, queue *machine.Stream) error
	// allocation is set for that kind.
	allocation *graphAllocation
}

// enqueue runs work, or adds it to the graph that its stream is capturing.
func (c *call) enqueue(s *stream, w work) error {
	if s.capture != nil {
		return s.capture.add(c, s, w)
	}
	if err := c.refuseLegacy(s); err != nil || c.fault != success {
		return err
	}
	return w.run(c, s.queue)
}

var streamFunctions = map[string]any{
	"cudaStreamCreate":             func(c *call, out pointer) error { return createStream(c, out, 0, 0) },
	"cudaStreamCreateWithFlags":    func(c *call, out pointer, flags uint32) error { return createStream(c, out, flags, 0) },
	"cudaStreamCreateWithPriority": createStream,
	"cudaStreamDestroy":            destroy[stream],
	"cudaStreamGetFlags":           func(c *call, s *stream, out pointer) error { return store(c, out, s.flags) },
	"cudaStreamGetPriority":        func(c *call, s *stream, out pointer) error { return store(c, out, s.priority) },
	"cudaStreamGetDevice":          func(c *call, _ *stream, out pointer) error { return store(c, out, int32(0)) },
	"cudaStreamSetAttribute":       ignore,
	"cudaStreamSynchronize":        syncStream,
	// All work is done by the time that it is asked about.
	"cudaStreamQuery": syncStream,
	"cudaDeviceSynchronize": func(c *call) error {
		if len(c.captures) > 0 {
			return c.invalidate(captureUnsupported, c.captures...)
		}
		return c.waited(c.machine.SyncDevice())
	},
	"cudaLaunchHostFunc": func(c *call, s *stream, function pointer, data uint64) error {
		return c.enqueue(s, calling(uint64(function), data))
	},
	"cudaStreamAddCallback": func(c *call, handle uint64, function pointer, data uint64) error {
		s, err := c.findStream(handle)
		switch {
		case err != nil:
			return err
		case s.capture != nil:
			return c.invalidate(captureUnsupported, s.capture)
		}
		// Unlike other work, this runs after a fault too.
		return calling(uint64(function), handle, uint64(c.fault), data).run(c, s.queue)
	},
}

func createStream(c *call, out pointer, flags uint32, priority int32) error {
	if flags > nonBlocking {
		return invalidValue
	}
	priority = min(max(priority, highestPriority), lowestPriority)
	return store(c, out, c.newHandle(&stream{queue: c.machine.NewStream(flags == nonBlocking), flags: flags, priority: priority}))
}

func syncStream(c *call, s *stream) error {
	if s.capture != nil {
		return c.invalidate(captureUnsupported, s.capture)
	}
	if err := c.refuseLegacy(s); err != nil {
		return err
	}
	if err := c.refuseWhileCapturing(); err != nil {
		return err
	}
	return c.waited(c.machine.SyncStream(s.queue))
}

// calling takes a function of the program and its arguments.
func calling(words ...uint64) work {
	return work{kind: hostNode, run: func(c *call, queue *machine.Stream) error {
		if err := c.machine.Callback(queue); err != nil {
			return err
		}
		return c.callBack(words...)
	}}
}

type event struct {
	isTimed bool
	// at is nil until it is recorded.
	at *machine.Event
	// capture is set if it was last recorded in one, after the nodes of frontier.
	capture  *capture
	frontier []*node
}

var eventFunctions = map[string]any{
	"cudaEventCreate":          func(c *call, out pointer) error { return createEvent(c, out, 0) },
	"cudaEventCreateWithFlags": createEvent,
	"cudaEventDestroy":         destroy[event],
	"cudaEventRecord":          func(c *call, e *event, s *stream) error { return recordEvent(c, e, s, 0) },
	"cudaEventRecordWithFlags": recordEvent,
	"cudaStreamWaitEvent":      waitForEvent,
	"cudaEventSynchronize":     syncEvent,
	"cudaEventQuery":           syncEvent,
	"cudaEventElapsedTime": func(c *call, out pointer, from, to *event) error {
		if from.at == nil || to.at == nil || !from.isTimed || !to.isTimed {
			return invalidHandle
		}
		// A GPU gives a time only once both are done.
		if err := cmp.Or(syncEvent(c, from), syncEvent(c, to)); err != nil {
			return err
		}
		return store(c, out, float32(c.machine.Elapsed(from.at, to.at))/float32(time.Millisecond))
	},
}

func createEvent(c *call, out pointer, flags uint32) error {
	const disableTiming, allFlags = 2, 7
	if flags > allFlags {
		return invalidValue
	}
	return store(c, out, c.newHandle(&event{isTimed: flags&disableTiming == 0}))
}

// external is the flag that makes a captured call on an event a node of its own.
const external = 1

func recordEvent(c *call, e *event, s *stream, flags uint32) error {
	if s.capture != nil && flags != external {
		e.capture, e.frontier = s.capture, s.frontier
		return nil
	}
	return c.enqueue(s, work{kind: recordNode, run: func(c *call, queue *machine.Stream) error {
		e.at, e.capture = c.machine.Record(queue), nil
		return nil
	}})
}

func waitForEvent(c *call, s *stream, e *event, flags uint32) error {
	switch {
	case e.capture != nil:
		return e.capture.join(c, s, e.frontier)
	case s.capture != nil && flags != external && e.at != nil:
		return c.invalidate(captureIsolation, s.capture)
	case s.capture != nil && flags != external:
		return nil
	}
	return c.enqueue(s, work{kind: waitNode, run: func(c *call, queue *machine.Stream) error {
		c.machine.Wait(queue, e.at)
		return nil
	}})
}

func syncEvent(c *call, e *event) error {
	if e.capture != nil {
		return c.invalidate(capturedEvent, e.capture)
	}
	return c.waited(c.machine.SyncEvent(e.at))
}
