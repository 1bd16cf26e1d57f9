package run

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// kernelExtensions are those of the files that a folder is searched for.
	kernelExtensions = []string{".cu", ".ptx"}
	// headerExtensions are those of files that may hold a kernel too, but mostly do not.
	headerExtensions = []string{".cuh", ".h", ".hpp", ".inl", ".cpp", ".cc"}

	mentionsDirective = regexp.MustCompile(`(?im)(?://|/\*|^[ \t]*\*)[ \t/*!]*kspec[ \t]*:`)
)

// IsSource reports whether a path has the extension of a file of device code.
func IsSource(path string) bool {
	return hasExtension(path, kernelExtensions...) || hasExtension(path, headerExtensions...)
}

// Sources lists the files of device code below a folder, but for those in hidden folders.
func Sources(folder string) (paths []string) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != folder && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if IsSource(path) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func hasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// kernelFile is a file that the arguments name, or that lies in a folder that they name.
type kernelFile struct {
	path string
	// inFolder files are passed over if they have no directive.
	inFolder bool
	// err says why the path could not be searched.
	err error
}

// finder gathers the files of a run, each once.
type finder struct {
	files []kernelFile
	// places has the index in files of each absolute path.
	places  map[string]int
	leftOut []string
}

// kernelFiles expands folders in order of name. It also says what it passed over that has kernels.
func kernelFiles(paths []string) (files []kernelFile, leftOut []string) {
	f := finder{places: map[string]int{}}
	for _, path := range paths {
		if isFolder(path) {
			f.walk(path)
		} else {
			f.add(kernelFile{path: filepath.Clean(path)})
		}
	}
	return f.files, f.leftOut
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (f *finder) add(file kernelFile) {
	absolute, _ := filepath.Abs(file.path)
	if at, has := f.places[absolute]; has {
		f.files[at].inFolder = f.files[at].inFolder && file.inFolder
		return
	}
	f.places[absolute] = len(f.files)
	f.files = append(f.files, file)
}

func (f *finder) walk(folder string) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		f.add(kernelFile{path: filepath.Clean(folder), err: err})
	}
	for _, entry := range entries {
		switch path := filepath.Join(folder, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
			f.passOver(path, "hidden")
		case entry.IsDir():
			f.walk(path)
		case isFolder(path):
			f.passOver(path, "a link to a folder")
		case hasExtension(path, ".cubin"):
			f.leftOut = append(f.leftOut, path+": a cubin is checked only where it is named")
		case hasExtension(path, kernelExtensions...):
			f.add(kernelFile{path: path, inFolder: true})
		case hasExtension(path, headerExtensions...):
			f.addHeader(path)
		}
	}
}

func (f *finder) addHeader(path string) {
	text, _ := os.ReadFile(path) // The kernel that includes it will say why it cannot be read.
	switch {
	case mentionsDirective.Match(text):
		f.add(kernelFile{path: path, inFolder: true})
	case strings.Contains(string(text), "__global__"):
		f.leftOut = append(f.leftOut, noDirective(path, nil))
	}
}

// passOver notes a file or a folder that is not searched, unless it has no kernel file anyway.
func (f *finder) passOver(path, why string) {
	hasKernel := hasExtension(path, kernelExtensions...)
	_ = fs.WalkDir(os.DirFS(path), ".", func(name string, _ fs.DirEntry, _ error) error {
		if hasKernel = hasKernel || hasExtension(name, kernelExtensions...); hasKernel {
			return fs.SkipAll
		}
		return nil
	})
	if hasKernel {
		f.leftOut = append(f.leftOut, path+": "+why)
	}
}
