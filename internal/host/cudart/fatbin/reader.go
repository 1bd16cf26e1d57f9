package fatbin

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"

	"github.com/kspec-go/kspec/internal/ptx"
)

// ErrNoPTX is for device code that is only machine code, or only for newer GPUs.
var ErrNoPTX = errors.New("no PTX")

// Reader reads the modules of many processes, each different one once. Several goroutines may use it at a time.
type Reader struct {
	// Cuobjdump is the tool's path, and Temp a folder for its files.
	Cuobjdump, Temp string
	// Arch is the newest architecture to take, as in 90.
	Arch int

	// modules has a func() (*ptx.Module, error) for each digest.
	modules sync.Map
}

// Module returns the PTX behind an address that a process gave to __cudaRegisterFatBinary.
func (r *Reader) Module(ctx context.Context, p Process, address uint64) (*ptx.Module, error) {
	parts, err := containers(p, address)
	if err != nil {
		return nil, err
	}
	path, _ := p.Locate(address)
	parse := sync.OnceValues(func() (*ptx.Module, error) { return r.parse(ctx, filepath.Base(path)+".ptx", parts) })
	first, _ := r.modules.LoadOrStore(sha256.Sum256(bytes.Join(parts, nil)), parse)
	return first.(func() (*ptx.Module, error))()
}

func (r *Reader) parse(ctx context.Context, name string, parts [][]byte) (*ptx.Module, error) {
	var units []string
	for _, part := range parts {
		texts, err := r.extract(ctx, part)
		if err != nil {
			return nil, err
		}
		// The device runtime's library is always among separately compiled files, and has no PTX that would do.
		if text := best(texts, r.Arch); text != "" {
			units = append(units, text)
		}
	}
	if len(units) == 0 {
		return nil, ErrNoPTX
	}
	return ptx.Parse(name, link(units))
}

func (r *Reader) extract(ctx context.Context, container []byte) (texts []string, err error) {
	folder, err := os.MkdirTemp(r.Temp, "fatbin")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	const input = "code.fatbin"
	if err := os.WriteFile(filepath.Join(folder, input), container, 0o600); err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, r.Cuobjdump, "--all-fatbin", "--extract-ptx", "all", input)
	command.Dir = folder
	if log, err := command.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("cuobjdump: %w: %s", errors.Join(context.Cause(ctx), err), bytes.TrimSpace(log))
	}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.Name() == input {
			continue
		}
		text, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		texts = append(texts, string(bytes.TrimRight(text, "\x00")))
	}
	return texts, err
}

var targetPattern = regexp.MustCompile(`(?m)^\s*\.target\s+sm_(\d+)([a-z]?)`)

// best picks the PTX for the newest architecture up to arch, and of those the one with the most features.
func best(texts []string, arch int) (chosen string) {
	most := 0
	for _, text := range texts {
		match := targetPattern.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		number, _ := strconv.Atoi(match[1])
		if rank := 3*number + map[string]int{"f": 1, "a": 2}[match[2]]; number <= arch && rank > most {
			chosen, most = text, rank
		}
	}
	return chosen
}
