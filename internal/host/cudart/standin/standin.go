// Package standin builds the libraries that take the place of NVIDIA's in a program that kspec runs.
//
// They export the names of the toolkit's own libraries, and pass every call on. c/forward.h says how.
package standin

import (
	"context"
	"crypto/sha256"
	"debug/elf"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/toolkit"
	"github.com/kspec-go/kspec/internal/disk"
	"github.com/kspec-go/kspec/internal/host/machine"
)

//go:embed c
var embedded embed.FS

// StandIn is the built libraries of one toolkit.
type StandIn struct {
	Folder string
	// Libraries are the names of its files that a program is to load.
	Libraries []string
}

const linkFolder = "link"

// LinkFolder has a static runtime that is really the shared one, for the linker to find before the toolkit's.
func (s *StandIn) LinkFolder() string { return filepath.Join(s.Folder, linkFolder) }

// library is one of them.
type library struct {
	soname    string
	versioned bool
	// source defines its functions.
	source string
}

// Build returns the stand-in from the cache, where it first builds it if need be.
// Words says how many words of a function's arguments kspec needs.
func Build(ctx context.Context, kit *toolkit.Toolkit, words func(function string) int) (*StandIn, error) {
	libraries, err := imitateAll(kit, words)
	if err != nil {
		return nil, err
	}
	sources := ownSources()
	// The linker takes a text file for a script.
	sources[linkFolder+"/libcudart_static.a"] = fmt.Sprintf("INPUT(\"%s\")\n", kit.Library("cudart"))
	built := &StandIn{}
	for _, l := range libraries {
		sources[l.soname+".c"] = l.source
		built.Libraries = append(built.Libraries, l.soname)
	}
	// fmt writes maps in the order of their keys.
	key := sha256.Sum256(fmt.Append(nil, sources, compileFlags, kit.Include, kit.Stamp("driver_types.h")))
	if built.Folder, err = disk.CachePath("standin", fmt.Sprintf("%.8x", key)); err != nil {
		return nil, err
	}
	unlock, err := disk.Lock(ctx, built.Folder)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if _, err := os.Stat(built.Folder); err == nil {
		return built, nil
	}
	partial := built.Folder + ".partial"
	defer os.RemoveAll(partial)
	if err := compile(ctx, kit, partial, sources, libraries); err != nil {
		return nil, fmt.Errorf("building the stand-in for the CUDA runtime: %w", err)
	}
	return built, os.Rename(partial, built.Folder)
}

func ownSources() map[string]string {
	sources := map[string]string{}
	entries, _ := fs.ReadDir(embedded, "c") // Embedded files cannot fail.
	for _, entry := range entries {
		text, _ := embedded.ReadFile("c/" + entry.Name())
		sources[entry.Name()] = string(text)
	}
	return sources
}

// imitateAll has the runtime first. The toolkit need not have the others.
func imitateAll(kit *toolkit.Toolkit, words func(string) int) (libraries []library, err error) {
	for _, name := range []string{"cudart", "cuda", "cublas", "cublasLt"} {
		path := kit.Library(name)
		if path == "" && name == "cudart" {
			return nil, fmt.Errorf("the CUDA toolkit at %s has no libcudart.so", kit.Root)
		}
		if path == "" {
			continue
		}
		l, err := imitate(path, words)
		if err != nil {
			return nil, fmt.Errorf("reading the names in %s: %w", path, err)
		}
		libraries = append(libraries, l)
	}
	return libraries, nil
}

func imitate(path string, words func(string) int) (library, error) {
	file, err := elf.Open(path)
	if err != nil {
		return library{}, err
	}
	defer file.Close()
	sonames, _ := file.DynString(elf.DT_SONAME)
	symbols, err := file.DynamicSymbols()
	if err != nil || len(sonames) == 0 {
		return library{}, errors.Join(errors.New("it is no shared library"), err)
	}
	lines := []string{`#include "forward.h"`}
	for _, symbol := range symbols {
		isFunction := elf.ST_TYPE(symbol.Info) == elf.STT_FUNC && symbol.Section != elf.SHN_UNDEF
		if !isFunction || !strings.HasPrefix(strings.TrimLeft(symbol.Name, "_"), "cu") {
			continue
		}
		if count := words(symbol.Name); count > 0 {
			lines = append(lines, fmt.Sprintf("FORWARD(%s, %d)", symbol.Name, count))
		} else {
			lines = append(lines, fmt.Sprintf("NAME_ONLY(%s)", symbol.Name))
		}
	}
	versioned := file.SectionByType(elf.SHT_GNU_VERDEF) != nil
	return library{sonames[0], versioned, strings.Join(lines, "\n") + "\n"}, nil
}

var compileFlags = []string{
	"-Wall", "-Werror", "-std=gnu11", "-fPIC", "-shared", "-pthread", "-fasynchronous-unwind-tables",
	fmt.Sprintf("-DKSPEC_ARENA_START=%#x", uint64(machine.ArenaStart)),
	fmt.Sprintf("-DKSPEC_ARENA_END=%#x", uint64(machine.ArenaEnd)),
}

func compile(ctx context.Context, kit *toolkit.Toolkit, folder string, sources map[string]string, all []library) error {
	for name, text := range sources {
		if err := disk.WriteBytes(filepath.Join(folder, name), []byte(text)); err != nil {
			return err
		}
	}
	commands := [][]string{{"-g", "-isystem", kit.Include, "layout.c", "-o", layoutFile}}
	for i, l := range all {
		args := []string{l.soname + ".c", "-o", l.soname, "-Wl,-soname," + l.soname}
		if l.versioned {
			args = append(args, "-Wl,--default-symver")
		}
		if i == 0 {
			args = append(args, "channel.c", "runtime.c", "-ldl")
		} else {
			args = append(args, all[0].soname)
		}
		commands = append(commands, args)
	}
	for _, args := range commands {
		command := exec.CommandContext(ctx, "gcc", slices.Concat(compileFlags, args)...)
		command.Dir = folder
		if log, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", errors.Join(ctx.Err(), err), log)
		}
	}
	return nil
}
