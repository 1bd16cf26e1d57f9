package cuda

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/kspec-go/kspec/internal/compile/toolkit"
	"github.com/kspec-go/kspec/internal/disk"
)

const workerName = "kspec-cuda"

// The worker's source travels inside kspec, so that a build needs no checkout and always matches the client.
//
//go:embed wire/wire.go worker shim standalone
var embedded embed.FS

// sources returns a Go module that builds the worker, by path.
func sources() map[string][]byte {
	files := map[string][]byte{}
	_ = fs.WalkDir(embedded, ".", func(path string, entry fs.DirEntry, _ error) error { // Embedded files cannot fail.
		switch text, _ := embedded.ReadFile(path); {
		case entry.IsDir():
		case filepath.Ext(path) == ".txt":
			files[entry.Name()[:len(entry.Name())-len(".txt")]] = text
		default:
			files["internal/cuda/"+path] = text
		}
		return nil
	})
	return files
}

func digest(content any) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, content)))
}

func cachedWorker() (string, error) {
	return disk.CachePath("worker", workerName+"-"+digest(sources()))
}

// FindWorker returns the first of $KSPEC_WORKER, the worker beside this program, that on the PATH and that in the cache, or "".
func FindWorker() string {
	if path := os.Getenv("KSPEC_WORKER"); path != "" {
		return path
	}
	var candidates []string
	if self, err := os.Executable(); err == nil {
		candidates = append(candidates, filepath.Join(filepath.Dir(self), workerName))
	}
	candidates = append(candidates, workerName)
	if cached, err := cachedWorker(); err == nil {
		candidates = append(candidates, cached)
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	return ""
}

// BuildWorker builds the worker at output, unless that is empty, in which case it goes into the cache. It returns its path.
// It needs Go, a C compiler and a CUDA toolkit, but no GPU.
func BuildWorker(ctx context.Context, output string) (string, error) {
	path, err := buildWorker(ctx, output)
	if err != nil {
		return "", fmt.Errorf("building %s, which needs Go, a C compiler and a CUDA toolkit (or set KSPEC_WORKER to a built one): %w", workerName, err)
	}
	return path, nil
}

func buildWorker(ctx context.Context, output string) (string, error) {
	kit, err := toolkit.Find()
	if err != nil {
		return "", err
	}
	// Go's build cache sees the shim's path but not its text. So the path follows the text, and nothing else.
	shim, _ := embedded.ReadFile("shim/cuda.h")
	folder, err := disk.CachePath("worker", "source-"+digest(shim))
	if err != nil {
		return "", err
	}
	unlock, err := disk.Lock(ctx, folder)
	if err != nil {
		return "", err
	}
	defer unlock()
	if output == "" {
		if output, err = cachedWorker(); err != nil {
			return "", err
		}
		if _, err := exec.LookPath(output); err == nil {
			return output, nil // Another process built it while this one waited.
		}
	}
	if err := errors.Join(unpack(folder), os.MkdirAll(filepath.Dir(output), 0o755)); err != nil {
		return "", err
	}
	return output, compileWorker(ctx, kit, folder, output)
}

func unpack(folder string) error {
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	for name, text := range sources() {
		if err := disk.WriteBytes(filepath.Join(folder, name), text); err != nil {
			return err
		}
	}
	return nil
}

func compileWorker(ctx context.Context, kit *toolkit.Toolkit, folder, output string) error {
	partial, err := filepath.Abs(output + ".partial")
	if err != nil {
		return err
	}
	defer os.Remove(partial)
	command := exec.CommandContext(ctx, "go", "build", "-tags=cuda", "-mod=readonly", "-buildvcs=false", "-trimpath", "-ldflags=-s -w", "-o", partial, ".")
	command.Dir = folder
	command.Env = append(command.Environ(), "CGO_ENABLED=1", "GOWORK=off", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH,
		fmt.Sprintf(`CGO_CFLAGS=-O2 -w "-I%s" "-I%s"`, filepath.Join(folder, "internal/cuda/shim"), kit.Include))
	if stub := kit.DriverStub(); stub != "" {
		command.Env = append(command.Env, fmt.Sprintf(`CGO_LDFLAGS="-L%s"`, filepath.Dir(stub)))
	}
	if log, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", errors.Join(ctx.Err(), err), log)
	}
	return os.Rename(partial, output)
}
