//go:build cuda

package worker

/*
#include <stdlib.h>
#include <cuda.h>

static CUresult load(CUmodule *module, const char *ptx, char *log, size_t size) {
	CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
	void *values[] = {log, (void *)size};
	return cuModuleLoadDataEx(module, ptx, 2, options, values);
}

typedef struct {
	CUfunction function;
	unsigned grid[3], block[3], cluster[3], shared, cooperative, count;
} shape;

static CUresult launch(shape s, char *args, size_t *offsets) {
	void *params[s.count + 1];
	for (unsigned i = 0; i < s.count; i++) params[i] = args + offsets[i];
	CUlaunchAttribute attributes[2];
	CUlaunchConfig config = {s.grid[0], s.grid[1], s.grid[2], s.block[0], s.block[1], s.block[2], s.shared, NULL, attributes, 0};
	if (s.cluster[0])
		attributes[config.numAttrs++] = (CUlaunchAttribute){
			.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {s.cluster[0], s.cluster[1], s.cluster[2]}};
	if (s.cooperative)
		attributes[config.numAttrs++] = (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
	return cuLaunchKernelEx(&config, s.function, params, NULL);
}
*/
import "C"

import (
	"strings"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/kspec-go/kspec/internal/cuda/wire"
)

const (
	maxLogBytes        = 8 << 10
	maxPortableCluster = 8
)

func load(ptx string) (module cu.Module, err error) {
	text := C.CString(ptx)
	defer C.free(unsafe.Pointer(text))
	var log [maxLogBytes]C.char
	// A cu.Module, like a cu.Function, is the driver's handle and nothing else.
	if err := check(C.load((*C.CUmodule)(unsafe.Pointer(&module)), text, &log[0], maxLogBytes-1)); err != nil { //nolint:gocritic // It flags what cgo generates.
		refused := failure(wire.Loading, err)
		refused.Log = strings.TrimSpace(C.GoString(&log[0]))
		return module, refused
	}
	return module, nil
}

// kernel is a launch that is ready to queue. cu.Function.Launch would cut each argument to 8 bytes.
type kernel struct {
	shape   C.shape
	args    []byte
	offsets []C.size_t
}

func newKernel(module cu.Module, launch *wire.Launch, buffers []cu.DevicePtr) (*kernel, error) {
	function, err := module.Function(launch.Entry)
	if err != nil {
		return nil, at(wire.Loading, err)
	}
	k := &kernel{shape: C.shape{
		function: *(*C.CUfunction)(unsafe.Pointer(&function)),
		grid:     extents(launch.Grid), block: extents(launch.Block), cluster: extents(launch.Cluster),
		shared: C.uint(launch.Shared), count: C.uint(len(launch.Args)),
	}}
	if launch.Cooperative {
		k.shape.cooperative = 1
	}
	for _, arg := range launch.Args {
		start := len(k.args)
		k.offsets, k.args = append(k.offsets, C.size_t(start)), append(k.args, arg.Bytes...)
		if err := link(k.args[start:], arg.Pointers, buffers); err != nil {
			return nil, err
		}
	}
	return k, at(wire.Launching, k.optIn())
}

func extents(d [3]int64) [3]C.uint { return [3]C.uint{C.uint(d[0]), C.uint(d[1]), C.uint(d[2])} }

// optIn lifts the function's limits on shared memory and cluster size. It never lowers one, as other launches may need it.
func (k *kernel) optIn() error {
	s := &k.shape
	var allowed C.int
	if err := check(C.cuFuncGetAttribute(&allowed, C.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, s.function)); err != nil {
		return err
	}
	if C.int(s.shared) > allowed {
		if err := check(C.cuFuncSetAttribute(s.function, C.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, C.int(s.shared))); err != nil {
			return err
		}
	}
	if s.cluster[0]*s.cluster[1]*s.cluster[2] > maxPortableCluster {
		return check(C.cuFuncSetAttribute(s.function, C.CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1))
	}
	return nil
}

func (k *kernel) queue() error {
	args := (*C.char)(unsafe.Pointer(unsafe.SliceData(k.args)))
	return at(wire.Launching, check(C.launch(k.shape, args, unsafe.SliceData(k.offsets))))
}
