package cudart

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/device/tensormap"
	"github.com/kspec-go/kspec/internal/host/wire"
)

var driverFunctions = map[string]any{
	"cudaGetDriverEntryPoint": func(c *call, name, out pointer, _, found uint64) error {
		return getEntryPoint(c, name, out, 0, 0, found)
	},
	"cudaGetDriverEntryPointByVersion": getEntryPoint,
	"cuGetProcAddress": func(c *call, name, out pointer, _, _, found uint64) error {
		if c.symbol == c.name {
			found = 0 // The first version has no such argument.
		}
		return getEntryPoint(c, name, out, 0, 0, found)
	},
	"cuInit":               ignore,
	"cuDriverGetVersion":   getVersion,
	"cuDeviceGetCount":     getDeviceCount,
	"cuDeviceGet":          func(c *call, out pointer, _ ordinal) error { return store(c, out, int32(0)) },
	"cuDeviceGetAttribute": getAttribute,
	"cuGetErrorName": func(c *call, s status, out pointer) error {
		return storeText(c, out, driverName(recorded().errorText(s).name))
	},
	"cuGetErrorString": func(c *call, s status, out pointer) error {
		return storeText(c, out, recorded().errorText(s).message)
	},
	"cuTensorMapEncodeTiled": encodeTiled,
	"cuTensorMapReplaceAddress": func(c *call, encoded pointer, address uint64) error {
		if address%16 != 0 {
			return c.blame(invalidValue, "is given an address that is no multiple of 16")
		}
		return store(c, encoded+tensormap.AddressAt, address)
	},
}

// Only NVIDIA's own runtime asks the driver for its private tables.
var foreignRuntimeFunctions = map[string]any{
	"cuGetExportTable": func(c *call) error {
		var file string
		for _, address := range c.stack {
			if path, _ := c.host.Locate(address); !strings.Contains(path, "/standin/") {
				file = filepath.Base(path)
				break
			}
		}
		switch {
		case strings.HasPrefix(file, "libcudart.so"):
			return fmt.Errorf("the program needs %s, but kspec uses another version of CUDA; name its toolkit with KSPEC_CUDA", file)
		case nvidiaLibraryPattern.MatchString(file):
			return &device.UnsupportedError{What: "NVIDIA's library " + file}
		}
		return c.client.rebuild("%s is linked statically to the CUDA runtime", file)
	},
}

var nvidiaLibraryPattern = regexp.MustCompile(`^lib(cublas|cudnn|cufft|curand|cusolver|cusparse|cutensor|nccl|npp|nv)\w*\.so`)

func getEntryPoint(c *call, name, out pointer, _, _, found uint64) error {
	const notFound = 1
	text, err := c.loadText(uint64(name))
	if err != nil {
		return err
	}
	answer, err := c.ask(wire.Message{Name: "symbol", Blobs: [][]byte{[]byte(text)}})
	if err != nil || answer.Word(0) == 0 {
		return cmp.Or(err, store(c, out, uint64(0)), store(c, found, int32(notFound)))
	}
	return cmp.Or(store(c, out, answer.Word(0)), store(c, found, int32(0)))
}

func storeText(c *call, out pointer, text string) error {
	address, err := c.keep(text)
	return cmp.Or(err, store(c, out, address))
}

var wordStartPattern = regexp.MustCompile(`[A-Z][a-z]`)

// driverName turns cudaErrorInvalidValue into CUDA_ERROR_INVALID_VALUE.
func driverName(name string) string {
	return strings.ToUpper(wordStartPattern.ReplaceAllString(name, "_$0"))
}

type tiledArguments struct {
	Out                                   pointer
	Type                                  tensormap.Type
	Rank                                  uint32
	Address                               uint64
	Extents, Strides, Box, ElementStrides uint64
	Interleave                            tensormap.Interleave
	Swizzle                               tensormap.Swizzle
	L2Promotion                           uint32
	Fill                                  tensormap.Fill
}

func encodeTiled(c *call, a tiledArguments) error {
	if a.Rank < 1 || a.Rank > tensormap.MaxRank {
		return c.blame(invalidValue, "is given the rank %d", a.Rank)
	}
	m := tensormap.Map{
		Type: a.Type, Address: a.Address,
		Extents: make([]uint64, a.Rank), Strides: make([]uint64, a.Rank-1),
		Box: make([]uint32, a.Rank), ElementStrides: make([]uint32, a.Rank),
		Interleave: a.Interleave, Swizzle: a.Swizzle, L2Promotion: a.L2Promotion, Fill: a.Fill,
	}
	err := cmp.Or(c.load(pointer(a.Extents), m.Extents), c.load(pointer(a.Strides), m.Strides),
		c.load(pointer(a.Box), m.Box), c.load(pointer(a.ElementStrides), m.ElementStrides))
	if err != nil {
		return err
	}
	encoded, err := m.Encode()
	if err != nil {
		return c.blame(invalidValue, "is given a bad tensor map (%v)", err)
	}
	return store(c, a.Out, encoded)
}
