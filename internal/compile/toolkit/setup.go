package toolkit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"github.com/kspec-go/kspec/internal/disk"
)

// DefaultVersion is the CUDA version that Setup installs unless told otherwise.
const DefaultVersion = "13.0"

// ErrNoInstaller says that Setup has no program to install with.
var ErrNoInstaller = errors.New("installing a CUDA toolkit needs micromamba, mamba or conda on the PATH")

// completeMark is written last, so that an interrupted installation is never used.
const completeMark = ".kspec-complete"

var versionPattern = regexp.MustCompile(`^1[2-9]\.\d$`)

// Setup installs a toolkit from conda-forge into the cache folder, unless it is there already, and returns its root.
// An empty version means DefaultVersion. It tells output when it starts, and what an installer that fails has printed.
func Setup(ctx context.Context, version string, output io.Writer) (string, error) {
	version = cmp.Or(version, DefaultVersion)
	if !versionPattern.MatchString(version) {
		return "", fmt.Errorf("the CUDA version %q must be 12.0 or later, written like %s", version, DefaultVersion)
	}
	if runtime.GOOS != "linux" {
		return "", errNotLinux()
	}
	root, err := disk.CachePath("toolkits", version)
	if err != nil {
		return "", err
	}
	unlock, err := disk.Lock(ctx, root)
	if err != nil {
		return "", err
	}
	defer unlock()
	if err := install(ctx, root, version, output); err != nil {
		return "", err
	}
	return root, nil
}

// Provide returns the root of the toolkit that Find gives, after installing one if there is none.
// To one that Setup installed, it adds what is missing. Changed is false if it installed nothing.
func Provide(ctx context.Context, output io.Writer) (root string, changed bool, err error) {
	version := DefaultVersion
	if kit, err := Find(); err == nil {
		if !kit.isOwn() || kit.checkTools() == nil {
			return kit.Root, false, nil
		}
		version = filepath.Base(kit.Root)
	}
	root, err = Setup(ctx, version, output)
	return root, true, err
}

func install(ctx context.Context, root, version string, output io.Writer) error {
	kit, err := Open(root)
	usable := err == nil && kit.isOwn()
	if usable && kit.checkTools() == nil {
		return nil
	}
	installer, err := findInstaller()
	if err != nil {
		return err
	}
	fmt.Fprintf(output, "Installing CUDA %s from conda-forge with %s. That can take a few minutes.\n", version, filepath.Base(installer))
	run := func(verb string, packages ...string) error {
		args := []string{verb, "--yes", "--prefix", root, "--override-channels", "--channel", "conda-forge"}
		command := exec.CommandContext(ctx, installer, slices.Concat(args, []string{"cuda-version=" + version}, packages)...)
		if log, err := command.CombinedOutput(); err != nil {
			_, _ = output.Write(log) // The error stands without it.
			return fmt.Errorf("installing CUDA %s with %s: %w", version, filepath.Base(installer), cmp.Or(ctx.Err(), err))
		}
		return nil
	}
	verb := "install"
	if !usable {
		verb = "create"
		if err := os.RemoveAll(root); err != nil {
			return err
		}
	}
	if err := run(verb, packages(version)...); err != nil {
		return err
	}
	// Programs need these headers but not the hundreds of megabytes behind them: kspec stands in for cuBLAS,
	// and the part of cuRAND that kernels call is all in its headers.
	if err := run("install", "--no-deps", "libcublas-dev", "libcurand-dev"); err != nil {
		return err
	}
	if _, err := Open(root); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(root, completeMark), nil, 0o644)
}

func packages(version string) []string {
	names := []string{
		"cuda-nvrtc-dev", "cuda-cudart-dev", "cuda-driver-dev",
		// cuda-nvcc itself would bring a C++ compiler of its own.
		"cuda-nvcc-impl", "cuda-cuobjdump", "cuda-profiler-api",
	}
	// mma.h needs the crt headers, which have had a package of their own since 12.2.
	if platform, ok := map[string]string{"amd64": "64", "arm64": "aarch64"}[runtime.GOARCH]; ok && version >= "12.2" {
		names = append(names, "cuda-crt-dev_linux-"+platform)
	}
	return names
}

func findInstaller() (string, error) {
	// The shell hooks of micromamba and conda define a function and a variable, and may leave the PATH alone.
	for _, name := range []string{"micromamba", "mamba", "conda", os.Getenv("MAMBA_EXE"), os.Getenv("CONDA_EXE")} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrNoInstaller
}

// installed lists the roots that Setup made, newest version first.
func installed() []string {
	folder, err := disk.CachePath("toolkits")
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(folder) // It is absent until the first Setup.
	var roots []string
	for _, entry := range slices.Backward(entries) {
		if root := filepath.Join(folder, entry.Name()); exists(filepath.Join(root, completeMark)) {
			roots = append(roots, root)
		}
	}
	return roots
}
