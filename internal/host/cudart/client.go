// Package cudart serves the CUDA runtime, a little of the driver and cuBLAS's GEMMs to the programs of `kspec run`.
//
// A stand-in for NVIDIA's libraries sends each call's name and raw arguments. functions.go finds its handler, and
// call.go gives that typed arguments. The handlers keep CUDA's handles and errors, and leave the rest to the machine.
package cudart

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/kspec-go/kspec/internal/compile/toolkit"
	"github.com/kspec-go/kspec/internal/host"
	"github.com/kspec-go/kspec/internal/host/cudart/fatbin"
	"github.com/kspec-go/kspec/internal/host/cudart/nvcc"
	"github.com/kspec-go/kspec/internal/host/cudart/standin"
)

// client is what the processes of one run share.
type client struct {
	ctx    context.Context
	target nvcc.Target
	reader *fatbin.Reader
	layout func() (*standin.Layout, error)
}

// New returns the client for one run.
func New() host.Client { return &client{} }

func (*client) Name() string { return "cudart" }

func (c *client) Serve(p *host.Process) host.Handler { return newProcess(c, p).answer }

func (c *client) Prepare(ctx context.Context, s *host.Setup) (err error) {
	c.ctx = ctx
	if c.target, err = nvcc.ParseTarget(s.Options.Arch); err != nil {
		return err
	}
	isSource := strings.EqualFold(filepath.Ext(s.Command[0]), ".cu")
	kit, built, err := c.findTools(s.Temp)
	switch {
	case err != nil && isSource:
		return err
	case err != nil:
		s.Advise("CUDA programs in C++ could not reach kspec: " + err.Error())
		return nil //nolint:nilerr // The command may be Python, which needs none of them.
	}
	if err := preload(built, s); err != nil {
		return err
	}
	if isSource {
		return c.build(kit, s)
	}
	s.Advise(fmt.Sprintf("A program in C++ must use %s, as in %s; name another toolkit with KSPEC_CUDA.",
		built.Libraries[0], kit.Root))
	c.steerBuilds(kit, built, s)
	return nil
}

func (c *client) findTools(temp string) (*toolkit.Toolkit, *standin.StandIn, error) {
	kit, err := toolkit.Find()
	if err != nil {
		return nil, nil, err
	}
	cuobjdump, err := kit.Tool("cuobjdump")
	if err != nil {
		return nil, nil, err
	}
	built, err := standin.Build(c.ctx, kit, argumentWords)
	c.reader = &fatbin.Reader{Cuobjdump: cuobjdump, Temp: temp, Arch: c.target.Arch}
	c.layout = sync.OnceValues(built.Layout)
	return kit, built, err
}

func (c *client) build(kit *toolkit.Toolkit, s *host.Setup) error {
	flags := append(c.target.Flags(), preprocessorFlags(s)...)
	request := nvcc.Request{File: s.Command[0], Dir: s.Dir, Temp: s.Temp, Flags: flags, Log: s.Stderr}
	program, err := nvcc.Build(c.ctx, kit, request)
	s.Command = append([]string{program}, s.Command[1:]...)
	return err
}

func preprocessorFlags(s *host.Setup) (flags []string) {
	// nvcc takes a comma for the start of another value.
	escape := strings.NewReplacer(",", `\,`).Replace
	for _, folder := range s.Options.Includes {
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(s.Dir, folder)
		}
		flags = append(flags, "-I"+escape(folder))
	}
	for _, define := range s.Options.Defines {
		flags = append(flags, "-D"+escape(define))
	}
	return flags
}

// asWord keeps a flag whole in one of nvcc's variables, which it splits at each space outside quotes. Those stay.
func asWord(flag string) string {
	if folder, isInclude := strings.CutPrefix(flag, "-I"); isInclude {
		return `-I"` + folder + `"`
	}
	pieces := strings.Split(flag, `"`)
	for i := 0; i < len(pieces); i += 2 {
		pieces[i] = strings.ReplaceAll(pieces[i], " ", "/**/")
	}
	return strings.Join(pieces, `"`)
}

// steerBuilds has any nvcc that the command starts, by itself or under CMake, build what kspec can run.
func (c *client) steerBuilds(kit *toolkit.Toolkit, built *standin.StandIn, s *host.Setup) {
	flags := slices.Concat([]string{s.Getenv("NVCC_APPEND_FLAGS")}, c.target.Flags())
	for _, flag := range preprocessorFlags(s) {
		flags = append(flags, asWord(flag))
	}
	s.Setenv("NVCC_APPEND_FLAGS", strings.TrimSpace(strings.Join(flags, " ")))
	// CMake links with the host's compiler, in the folders that it has seen nvcc use or that it searches itself.
	s.Prepend("NVCC_PREPEND_FLAGS", `-L"`+built.LinkFolder()+`"`, " ")
	s.Prepend("CMAKE_LIBRARY_PATH", built.LinkFolder(), ":")
	if s.Getenv("CUDAARCHS") == "" {
		s.Setenv("CUDAARCHS", c.target.String()+"-virtual")
	}
	s.Setenv("PATH", s.Getenv("PATH")+string(os.PathListSeparator)+filepath.Join(kit.Root, "bin"))
}

func preload(built *standin.StandIn, s *host.Setup) error {
	// LD_PRELOAD has no way to quote a space in the cache's path.
	link := filepath.Join(s.Temp, "cudart")
	if err := os.Symlink(built.Folder, link); err != nil {
		return err
	}
	for _, library := range slices.Backward(built.Libraries) {
		s.Prepend("LD_PRELOAD", filepath.Join(link, library), ":")
	}
	// AddressSanitizer otherwise insists on being loaded first.
	s.Prepend("ASAN_OPTIONS", "verify_asan_link_order=0", ":")
	return nil
}

// rebuild adds to a reason what to do about it.
func (c *client) rebuild(format string, args ...any) error {
	return fmt.Errorf("%s\nbuild it again with `nvcc %s`\n"+
		"or let kspec add those flags: `kspec run -- make -B test`, or with CMake `kspec run -- cmake --fresh ...` and a build",
		fmt.Sprintf(format, args...), strings.Join(c.target.Flags(), " "))
}
