package cudart

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/host/machine"
)

// nodeKind is a cudaGraphNodeType.
type nodeKind int32

const (
	kernelNode     nodeKind = 0
	copyNode       nodeKind = 1
	memsetNode     nodeKind = 2
	hostNode       nodeKind = 3
	graphNode      nodeKind = 4
	emptyNode      nodeKind = 5
	waitNode       nodeKind = 6
	recordNode     nodeKind = 7
	allocationNode nodeKind = 10
	freeNode       nodeKind = 11
)

type graph struct{ nodes []*node }

type node struct {
	work
	after []*node
	// stream is that in which it was captured, if it was.
	stream *stream
	// site is where the program added it.
	site   machine.Site
	handle uint64
}

func (g *graph) add(c *call, w work, after []*node) *node {
	n := &node{work: w, after: after, site: c.site}
	g.nodes = append(g.nodes, n)
	return n
}

// handleOf makes a handle only when one is wanted, since a captured node seldom needs any.
func (n *node) handleOf(c *call) uint64 {
	if n.handle == 0 {
		n.handle = c.newHandle(n)
	}
	return n.handle
}

// placement is the first arguments of each function that adds a node.
type placement struct {
	Out          pointer
	Graph        *graph
	After, Count uint64
}

func (at placement) add(c *call, w work) error {
	after, err := loadNodes(c, at.After, at.Count)
	if err != nil {
		return err
	}
	return store(c, at.Out, at.Graph.add(c, w, after).handleOf(c))
}

func loadNodes(c *call, address, count uint64) ([]*node, error) {
	handles, err := loadList[uint64](c, address, count)
	nodes := make([]*node, len(handles))
	for i := 0; i < len(nodes) && err == nil; i++ {
		nodes[i], err = lookUp[node](c, handles[i])
	}
	return nodes, err
}

// addNode is the handler of a function that adds a node for some arguments.
func addNode[T transfer](c *call, at placement, arguments T) error {
	w, err := arguments.work(c, true)
	if err != nil {
		return err
	}
	return at.add(c, w)
}

var graphFunctions = map[string]any{
	"cudaGraphCreate":                  func(c *call, out pointer) error { return store(c, out, c.newHandle(&graph{})) },
	"cudaGraphClone":                   cloneGraph,
	"cudaGraphDestroy":                 destroy[graph],
	"cudaGraphAddKernelNode":           addNode[kernelParameters],
	"cudaGraphAddMemcpyNode":           addNode[copy3D],
	"cudaGraphAddMemcpyNode1D":         addNode[copy1D],
	"cudaGraphAddMemcpyNodeToSymbol":   addNode[copyToSymbol],
	"cudaGraphAddMemcpyNodeFromSymbol": addNode[copyFromSymbol],
	"cudaGraphAddMemsetNode":           addNode[memsetElements],
	"cudaGraphAddHostNode": func(c *call, at placement, parameters pointer) error {
		functionAndData, err := loadList[uint64](c, uint64(parameters), 2)
		if err != nil {
			return err
		}
		return at.add(c, calling(functionAndData...))
	},
	"cudaGraphAddEmptyNode": func(c *call, at placement) error {
		return at.add(c, work{kind: emptyNode, run: func(*call, *machine.Stream) error { return nil }})
	},
	"cudaGraphAddChildGraphNode": func(c *call, at placement, child *graph) error {
		e, err := instantiate(c, child)
		if err != nil {
			return err
		}
		return at.add(c, e.work())
	},
	"cudaGraphAddMemAllocNode": addAllocationNode,
	"cudaGraphAddMemFreeNode":  func(c *call, at placement, address uint64) error { return at.add(c, freeing(address)) },
	"cudaGraphAddDependencies": addDependencies,
	"cudaGraphGetNodes":        getNodes,
	"cudaGraphNodeGetType":     func(c *call, n *node, out pointer) error { return store(c, out, n.kind) },
	"cudaGraphKernelNodeSetParams": func(c *call, n *node, parameters kernelParameters) error {
		return parameters.replace(c, &n.work)
	},
}

func cloneGraph(c *call, out pointer, original *graph) error {
	clone, twins := &graph{}, map[*node]*node{}
	for _, n := range original.nodes {
		twins[n] = &node{work: n.work, stream: n.stream, site: n.site}
		clone.nodes = append(clone.nodes, twins[n])
	}
	for n, twin := range twins {
		for _, earlier := range n.after {
			twin.after = append(twin.after, twins[earlier])
		}
	}
	return store(c, out, c.newHandle(clone))
}

func addAllocationNode(c *call, at placement, parameters pointer) error {
	// These are the places of bytesize and dptr in a cudaMemAllocNodeParams.
	const sizeAt, addressAt = 104, 112
	var size int64
	if err := c.load(parameters+sizeAt, &size); err != nil {
		return err
	}
	address, w, err := c.allocateInGraph(size)
	if err != nil {
		return err
	}
	return cmp.Or(store(c, parameters+addressAt, address), at.add(c, w))
}

func addDependencies(c *call, _ *graph, fromList, toList, _, count uint64) error {
	from, fromErr := loadNodes(c, fromList, count)
	to, toErr := loadNodes(c, toList, count)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	for i, n := range to {
		n.after = append(slices.Clip(n.after), from[i])
	}
	return nil
}

func getNodes(c *call, g *graph, out uint64, count pointer) error {
	if out == 0 {
		return store(c, count, int64(len(g.nodes)))
	}
	var room uint64
	if err := c.load(count, &room); err != nil {
		return err
	}
	var handles []uint64
	for _, n := range g.nodes[:min(room, uint64(len(g.nodes)))] {
		handles = append(handles, n.handleOf(c))
	}
	return cmp.Or(store(c, out, handles), store(c, count, int64(len(handles))))
}

// edgeDataAt has, for the symbols of CUDA 12 that lack it, the argument that CUDA 13 added for the data of edges.
var edgeDataAt = map[string]int{"cudaGraphAddDependencies": 3, "cudaStreamGetCaptureInfo_v2": 5}

// addEdgeData gives a call of CUDA 12 the arguments of CUDA 13.
func (c *call) addEdgeData() error {
	at, mayLack := edgeDataAt[strings.TrimSuffix(c.symbol, "_ptsz")]
	if !mayLack {
		return nil
	}
	layout, err := c.client.layout()
	if err == nil && layout.Version < 13000 {
		c.words = slices.Insert(c.words, at, 0)
	}
	return err
}
