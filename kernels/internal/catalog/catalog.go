// Package catalog lists the variants of the shipped kernels that are compiled ahead of time, and loads their PTX.
package catalog

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
)

// What a Folder holds.
const (
	SourceDir = "cuda"
	PTXDir    = "ptx"
	HashFile  = "ptx/sources.sha256"
)

// Constants are the values of compile-time constants, by name.
type Constants map[string]int

// Key names one build of a kernel.
type Key struct {
	// Source is the name of the CUDA file, without .cu.
	Source    string
	DType     fixtures.DType
	Constants Constants
}

// String is a name such as "softmax_tiled-float16-tile4".
func (k Key) String() string {
	name := k.Source + "-" + k.DType.String()
	for _, constant := range slices.Sorted(maps.Keys(k.Constants)) {
		name += fmt.Sprintf("-%s%d", strings.ToLower(constant), k.Constants[constant])
	}
	return name
}

// SourceFile is the path of the CUDA file within its Folder.
func (k Key) SourceFile() string { return path.Join(SourceDir, k.Source+".cu") }

// PTXFile is the path of the PTX within its Folder.
func (k Key) PTXFile() string { return path.Join(PTXDir, k.String()+".ptx") }

// Variant is a build that is shipped.
type Variant struct {
	Key
	Arch int
}

// Folder is a package with CUDA sources and the PTX made from them.
type Folder struct {
	// Path is relative to the root of the module.
	Path     string
	Variants []Variant
}

// Hash digests all that decides the folder's PTX: its variants, and the sources in files.
func (f Folder) Hash(files fs.FS) (string, error) {
	sources, err := readSources(files)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	for _, v := range f.Variants {
		fmt.Fprintln(hash, v.Key, v.Arch)
	}
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		fmt.Fprintf(hash, "%s %q\n", name, strings.ReplaceAll(sources[name], "\r\n", "\n"))
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}

func readSources(files fs.FS) (map[string]string, error) {
	names, err := fs.Glob(files, SourceDir+"/*.cu*")
	if err != nil {
		return nil, err
	}
	sources := map[string]string{}
	for _, name := range names {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		sources[name] = string(text)
	}
	return sources, nil
}
