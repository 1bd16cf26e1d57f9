package catalog

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/kspec-go/kspec/framework/gpu"
)

// Library hands out the kernels of a Folder. Each is read when it is first asked for.
type Library struct {
	folder  Folder
	files   fs.FS
	sources func() (map[string]string, error)
	kernels map[string]func() (*gpu.Kernel, error)
}

// NewLibrary returns the library of a folder whose contents are files.
func NewLibrary(folder Folder, files fs.FS) *Library {
	l := &Library{folder: folder, files: files, kernels: map[string]func() (*gpu.Kernel, error){}}
	l.sources = sync.OnceValues(func() (map[string]string, error) { return readSources(files) })
	for _, v := range folder.Variants {
		l.kernels[v.String()] = sync.OnceValues(func() (*gpu.Kernel, error) { return l.read(v.Key) })
	}
	return l
}

// Kernel returns a shipped build, or an error that lists those of the same source.
func (l *Library) Kernel(key Key) (*gpu.Kernel, error) {
	if load, ok := l.kernels[key.String()]; ok {
		return load()
	}
	var shipped []string
	for _, v := range l.folder.Variants {
		if v.Source == key.Source {
			shipped = append(shipped, strings.TrimPrefix(v.String(), v.Source+"-"))
		}
	}
	return nil, fmt.Errorf("%s is not shipped as PTX; use one of %s, or build %s with gpu.FromFile",
		key, strings.Join(shipped, ", "), path.Join(l.folder.Path, key.SourceFile()))
}

func (l *Library) read(key Key) (*gpu.Kernel, error) {
	text, err := fs.ReadFile(l.files, key.PTXFile())
	if err != nil {
		return nil, err
	}
	sources, err := l.sources()
	if err != nil {
		return nil, err
	}
	kernel := gpu.FromPTX(path.Join(l.folder.Path, key.PTXFile()), string(text))
	for name, source := range sources {
		kernel = kernel.WithSource(path.Join(l.folder.Path, name), source)
	}
	for name, value := range key.Constants {
		kernel = kernel.Define(name, value)
	}
	return kernel, nil
}
