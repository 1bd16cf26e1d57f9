// Package triton lets `kspec run` run Python programs that use Triton and torch.
//
// The embedded package kspec_run keeps each tensor in the CPU's memory, with a mask of its undefined bytes. For a launch
// it stores the tensors in the machine, and afterwards fetches those that changed. Start with session.go, which lists
// its requests.
package triton

import (
	"context"
	"embed"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kspec-go/kspec/internal/disk"
	"github.com/kspec-go/kspec/internal/host"
)

//go:embed python/*.py python/kspec_run/*.py
var python embed.FS

type client struct{}

// New returns the client of Python programs.
func New() host.Client { return client{} }

func (client) Name() string { return "triton" }

func (client) Prepare(_ context.Context, s *host.Setup) error {
	files, err := fs.Sub(python, "python")
	if err != nil {
		return err
	}
	folder := filepath.Join(s.Temp, "python")
	if err := os.CopyFS(folder, files); err != nil {
		return err
	}
	cache, err := disk.CachePath("triton")
	if err != nil {
		cache = filepath.Join(s.Temp, "triton")
	}
	s.Prepend("PYTHONPATH", folder, string(os.PathListSeparator))
	s.Prepend("PYTEST_PLUGINS", "kspec_run.plugin", ",")
	s.Setenv("TRITON_CACHE_DIR", cache)
	// The interpreter would skip the compiler.
	s.Setenv("TRITON_INTERPRET", "0")
	s.Setenv(allConfigsVariable, map[bool]string{true: "1"}[s.Options.AllConfigs])
	s.Advise("Python must keep kspec's entry on PYTHONPATH, and so cannot be run with -I, -E or -S.")
	return nil
}

// allConfigsVariable tells the Python package of --all-configs.
const allConfigsVariable = "KSPEC_ALL_CONFIGS"

func (client) Serve(p *host.Process) host.Handler { return newSession(p.Machine).handle }
