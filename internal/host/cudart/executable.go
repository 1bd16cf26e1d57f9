package cudart

import (
	"cmp"
	"slices"

	"github.com/kspec-go/kspec/internal/host/machine"
)

// executable is a graph that can be launched. Its branches run in streams of their own, so that the machine finds the
// races between nodes that no edge orders.
type executable struct {
	// steps has each node after all that it follows.
	steps []step
	// branches has a stream for each but the first, which runs in the stream of the launch.
	branches []*machine.Stream
	// last is the end of the latest launch, which the next waits for.
	last          *machine.Event
	freesOnLaunch bool
}

type step struct {
	work
	site   machine.Site
	source *node
	// after has indices of steps.
	after  []int
	branch int
}

var executableFunctions = map[string]any{
	"cudaGraphInstantiate":          instantiateGraph,
	"cudaGraphInstantiateWithFlags": instantiateGraph,
	"cudaGraphUpload":               func(*call, *executable, *stream) error { return nil },
	"cudaGraphLaunch":               func(c *call, e *executable, s *stream) error { return c.enqueue(s, e.work()) },
	"cudaGraphExecUpdate":           updateExecutable,
	"cudaGraphExecDestroy":          destroy[executable],
	"cudaGraphExecKernelNodeSetParams": func(c *call, e *executable, n *node, parameters kernelParameters) error {
		at := slices.IndexFunc(e.steps, func(s step) bool { return s.source == n })
		if at < 0 {
			return c.blame(invalidValue, "is given a node of another graph")
		}
		return parameters.replace(c, &e.steps[at].work)
	},
}

func instantiateGraph(c *call, out pointer, g *graph, flags uint64) error {
	const autoFree = 1
	e, err := instantiate(c, g)
	if err != nil {
		return err
	}
	e.freesOnLaunch = flags&autoFree != 0
	return store(c, out, c.newHandle(e))
}

func instantiate(c *call, g *graph) (*executable, error) {
	steps, isAcyclic := inOrder(g)
	if !isAcyclic {
		return nil, c.blame(invalidValue, "is given a graph with a cycle")
	}
	e := &executable{steps: steps}
	// A step goes on in a branch only directly after one that it follows anyway, which adds no order.
	// It keeps to the stream of its capture, since only there may it overlap a launch as its programmatic dependent.
	isContinued := make([]bool, len(steps))
	for i := 1; i < len(steps); i++ {
		s := &steps[i]
		mayContinue := func(earlier int) bool {
			return !isContinued[earlier] && steps[earlier].source.stream == s.source.stream
		}
		if at := slices.IndexFunc(s.after, mayContinue); at >= 0 {
			s.branch, isContinued[s.after[at]] = steps[s.after[at]].branch, true
		} else {
			e.branches = append(e.branches, c.machine.NewStream(true))
			s.branch = len(e.branches)
		}
	}
	return e, nil
}

func inOrder(g *graph) (steps []step, isAcyclic bool) {
	const visiting = -1
	index := map[*node]int{}
	var visit func(n *node) bool
	visit = func(n *node) bool {
		if at, isSeen := index[n]; isSeen {
			return at != visiting
		}
		index[n] = visiting
		s := step{work: n.work, site: n.site, source: n}
		for _, earlier := range n.after {
			if !visit(earlier) {
				return false
			}
			s.after = append(s.after, index[earlier])
		}
		index[n] = len(steps)
		steps = append(steps, s)
		return true
	}
	isAcyclic = !slices.ContainsFunc(g.nodes, func(n *node) bool { return !visit(n) })
	return steps, isAcyclic
}

func (e *executable) work() work { return work{kind: graphNode, run: e.run} }

func (e *executable) run(c *call, queue *machine.Stream) error {
	if !e.freesOnLaunch && slices.ContainsFunc(e.steps, func(s step) bool { return s.allocation != nil && s.allocation.isLive }) {
		return c.blame(invalidValue, "is given a graph whose memory has not been freed since its last launch")
	}
	m := c.machine
	defer m.At(c.site)
	m.Wait(queue, e.last)
	start := m.Record(queue)
	queues := append([]*machine.Stream{queue}, e.branches...)
	for _, branch := range e.branches {
		m.Wait(branch, start)
	}
	ends := make([]*machine.Event, len(e.steps))
	for i, s := range e.steps {
		if c.fault != success {
			break
		}
		for _, earlier := range s.after {
			if e.steps[earlier].branch != s.branch {
				m.Wait(queues[s.branch], ends[earlier])
			}
		}
		m.At(s.site)
		if err := s.run(c, queues[s.branch]); err != nil {
			return err
		}
		ends[i] = m.End(queues[s.branch])
	}
	for _, branch := range e.branches {
		m.Wait(queue, m.Record(branch))
	}
	e.last = m.Record(queue)
	return nil
}

func updateExecutable(c *call, e *executable, g *graph, out pointer) error {
	const topologyChanged, kindChanged = 2, 3
	var info struct {
		Result, _      int32
		Node, FromNode uint64
	}
	steps, _ := inOrder(g)
	switch {
	case !slices.EqualFunc(steps, e.steps, func(a, b step) bool { return slices.Equal(a.after, b.after) }):
		info.Result = topologyChanged
	case !slices.EqualFunc(steps, e.steps, func(a, b step) bool { return a.kind == b.kind }):
		info.Result = kindChanged
	default:
		for i, s := range steps {
			e.steps[i].work, e.steps[i].site = s.work, s.site
		}
		return store(c, out, info)
	}
	return cmp.Or(store(c, out, info), error(graphUpdateFailure))
}
