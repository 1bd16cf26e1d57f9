// Command generate compiles the shipped kernels to PTX. `go generate ./kernels` runs it.
//
// It uses the toolkit that kspec finds if that is CUDA 12.2, and otherwise installs that version.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/compile/toolkit"
	"github.com/kspec-go/kspec/kernels/internal/catalog"
)

// cudaVersion is old on purpose: a driver loads no PTX that is newer than itself.
const cudaVersion = "12.2"

func main() {
	root := flag.String("root", ".", "the root of the module")
	flag.Parse()
	log.SetFlags(0)
	if err := run(context.Background(), *root); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, root string) error {
	compiler, err := pinnedCompiler(ctx)
	if err != nil {
		return err
	}
	// Line information then names the sources relative to the root, on any machine.
	if err := os.Chdir(root); err != nil {
		return err
	}
	for _, folder := range []catalog.Folder{catalog.Shipped(), catalog.Faulty()} {
		files, err := generate(ctx, compiler, folder)
		if err != nil {
			return err
		}
		if err := replacePTX(folder, files); err != nil {
			return err
		}
	}
	return nil
}

func pinnedCompiler(ctx context.Context) (*compile.Compiler, error) {
	if compiler, err := compile.Find(); err == nil {
		if version, _ := compiler.Version(); version == cudaVersion {
			return compiler, nil
		}
	}
	root, err := toolkit.Setup(ctx, cudaVersion, os.Stderr)
	if err != nil {
		return nil, fmt.Errorf("the PTX is generated with CUDA %s; set KSPEC_CUDA to such a toolkit: %w", cudaVersion, err)
	}
	return compile.Open(root)
}

// generate returns the contents of the folder's generated files, by their paths within it.
func generate(ctx context.Context, compiler *compile.Compiler, folder catalog.Folder) (map[string]string, error) {
	hash, err := folder.Hash(os.DirFS(folder.Path))
	if err != nil {
		return nil, err
	}
	files := map[string]string{catalog.HashFile: hash + "\n"}
	for _, v := range folder.Variants {
		if files[v.PTXFile()], err = build(ctx, compiler, path.Join(folder.Path, v.SourceFile()), v); err != nil {
			return nil, fmt.Errorf("%s: %w", v.Key, err)
		}
	}
	return files, nil
}

func build(ctx context.Context, compiler *compile.Compiler, file string, v catalog.Variant) (string, error) {
	source, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	request := compile.Request{
		Name: file, Source: string(source), Element: compile.ElementTypes[v.DType.String()], Arch: v.Arch, Constants: map[string]int64{},
	}
	for name, value := range v.Constants {
		request.Constants[name] = int64(value)
	}
	output, err := compiler.Compile(ctx, request)
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(output.Log) != "" {
		return "", fmt.Errorf("the compiler warns:\n%s", output.Log)
	}
	header := fmt.Sprintf("// Code generated from %s by %s. DO NOT EDIT.\n", file, output.Compiler)
	return header + compact(output.PTX), nil
}

var (
	comment = regexp.MustCompile(`//.*`)
	global  = regexp.MustCompile(`^\.global \.align \d+ \.\w+ (\w+)`)
)

// compact drops comments, blank lines, the spaces that only align, and the dozens of constants that
// NVRTC 12.2 defines though nothing uses them.
func compact(ptx string) string {
	var text strings.Builder
	ptx = comment.ReplaceAllString(ptx, "")
	for line := range strings.Lines(ptx) {
		if name := global.FindStringSubmatch(line); name != nil && strings.Count(ptx, name[1]) == 1 {
			continue
		}
		if words := strings.Fields(line); len(words) > 0 {
			text.WriteString(strings.Join(words, " ") + "\n")
		}
	}
	return text.String()
}

func replacePTX(folder catalog.Folder, files map[string]string) error {
	dir := path.Join(folder.Path, catalog.PTXDir)
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	for name, text := range files {
		if err := os.WriteFile(path.Join(folder.Path, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
