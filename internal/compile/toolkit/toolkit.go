// Package toolkit finds and installs the parts of a CUDA toolkit that kspec uses: NVRTC, nvcc, the headers and the driver's stub.
package toolkit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// ErrNotFound is wrapped by the errors of Find and Open.
var ErrNotFound = errors.New("no CUDA toolkit with NVRTC")

const remedy = "get one with `kspec setup` or `make toolkit`, or name one with KSPEC_CUDA"

// Toolkit is one installation. Its paths are absolute.
type Toolkit struct {
	Root string
	// NVRTC is the shared library, and Include the folder of cuda.h.
	NVRTC, Include string
}

// Find returns the toolkit at $KSPEC_CUDA if that is set, and otherwise the first among $CUDA_HOME, $CUDA_PATH,
// those that Setup installed, $CONDA_PREFIX, /usr/local/cuda and the distribution's.
func Find() (*Toolkit, error) {
	if root := os.Getenv("KSPEC_CUDA"); root != "" {
		kit, err := Open(root)
		if err != nil {
			return nil, fmt.Errorf("KSPEC_CUDA: %w", err)
		}
		return kit, nil
	}
	if runtime.GOOS != "linux" {
		return nil, errNotLinux()
	}
	roots := slices.Concat([]string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH")}, installed(),
		[]string{os.Getenv("CONDA_PREFIX"), "/usr/local/cuda", "/opt/cuda", "/usr"})
	for _, root := range roots {
		if root == "" {
			continue
		}
		if kit, err := Open(root); err == nil {
			return kit, nil
		}
	}
	return nil, fmt.Errorf("%w; %s", ErrNotFound, remedy)
}

// Open returns the toolkit at root, which may be laid out as by NVIDIA, conda or a distribution.
func Open(root string) (*Toolkit, error) {
	if runtime.GOOS != "linux" {
		return nil, errNotLinux()
	}
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	kit := &Toolkit{Root: root}
	if kit.NVRTC = kit.library("libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"); kit.NVRTC == "" {
		return nil, fmt.Errorf("%w: %s has no libnvrtc.so; %s", ErrNotFound, root, remedy)
	}
	header := kit.first([]string{targetFolder() + "/include", "include"}, "cuda_fp16.h")
	if header == "" {
		return nil, fmt.Errorf("%w: %s lacks the CUDA headers; %s", ErrNotFound, root, remedy)
	}
	kit.Include = filepath.Dir(header)
	return kit, nil
}

// IncludePaths lists the folders of headers. CUDA 13 moved CUB and libcu++ into one of their own.
func (k *Toolkit) IncludePaths() []string {
	if cccl := filepath.Join(k.Include, "cccl"); exists(cccl) {
		return []string{k.Include, cccl}
	}
	return []string{k.Include}
}

// HasHeader reports whether an include of that name finds one of the toolkit's headers.
func (k *Toolkit) HasHeader(name string) bool { return k.Stamp(name) != "" }

// Stamp changes when a header does. It is empty if the toolkit lacks the header.
func (k *Toolkit) Stamp(header string) string {
	for _, folder := range k.IncludePaths() {
		if stat, err := os.Stat(filepath.Join(folder, header)); err == nil && stat.Mode().IsRegular() {
			return fmt.Sprint(stat.Size(), stat.ModTime().UnixNano())
		}
	}
	return ""
}

// IsIncludePath reports whether a folder holds the headers of some toolkit.
func IsIncludePath(folder string) bool {
	return exists(filepath.Join(folder, "cuda_runtime_api.h")) || exists(filepath.Join(folder, "cuda", "std", "version"))
}

// DriverStub is the libcuda.so to link against, or "" if the toolkit has none.
func (k *Toolkit) DriverStub() string { return k.library("stubs/libcuda.so") }

func (k *Toolkit) library(names ...string) string {
	multiarch := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH] + "-linux-gnu"
	return k.first([]string{targetFolder() + "/lib", "lib64", "lib", "lib/" + multiarch}, names...)
}

func (k *Toolkit) first(folders []string, names ...string) string {
	for _, folder := range folders {
		for _, name := range names {
			if path := filepath.Join(k.Root, folder, name); exists(path) {
				return path
			}
		}
	}
	return ""
}

func targetFolder() string {
	if runtime.GOARCH == "arm64" {
		return "targets/sbsa-linux"
	}
	return "targets/x86_64-linux"
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func errNotLinux() error {
	return fmt.Errorf("%w: kspec compiles CUDA only on Linux; give it a .ptx file", ErrNotFound)
}
