package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
)

// usualBlocks has a block for each number of axes.
var usualBlocks = [][]string{2: {"16", "16"}, 3: {"8", "8", "4"}}

// threadForEach is the launch of a kernel that gives one thread to each point of a plane or a box, and checks its bounds.
// For any other kernel it is empty.
func threadForEach(k cxx.Kernel, params []*param) (grid, block, reason string) {
	r, args := &shapeReader{body: k.Body}, map[string]string{}
	for _, p := range params {
		if p.kind == integer && p.name != "" {
			r.sizes, args[p.name] = append(r.sizes, p.name), p.arg
		}
	}
	var counts []string
	for _, axis := range gridAxes {
		if !strings.Contains(k.Body, "blockIdx."+axis) {
			break
		}
		sizes := r.threadsAlong(axis)
		if sizes == nil {
			return "", "", ""
		}
		for i, size := range sizes {
			sizes[i] = args[size]
		}
		counts = append(counts, strings.Join(sizes, "*"))
	}
	// Shared memory is sized for one block, which the kernel does not tell.
	if len(counts) < 2 || strings.Contains(k.Body, "__shared__") {
		return "", "", ""
	}
	threads := usualBlocks[len(counts)]
	for axis, count := range counts {
		counts[axis] = fmt.Sprintf("cdiv(%s,%s)", count, threads[axis])
	}
	return "[" + strings.Join(counts, ",") + "]", "[" + strings.Join(threads, ",") + "]", "a thread for each element"
}

// threadsAlong has the sizes that bound a thread's number along an axis of the grid, or nil.
func (r *shapeReader) threadsAlong(axis string) []string {
	own := []string{"blockDim." + axis, "blockIdx." + axis, "threadIdx." + axis}
	for _, match := range declared.FindAllStringSubmatch(r.body, -1) {
		value := simplify(match[2])
		if slices.Equal(slices.Sorted(slices.Values(name.FindAllString(value, -1))), own) && !strings.ContainsAny(value, "0123456789") {
			return r.bound(match[1])
		}
	}
	return nil
}
