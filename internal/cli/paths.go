package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// kernelExtensions are those of the files that a folder is searched for.
var kernelExtensions = []string{"cu", "ptx"}

// kernelFile is a file that the arguments name, or that lies in a folder that they name.
type kernelFile struct {
	path string
	// inFolder files are passed over if they have no directive.
	inFolder bool
	// err says why the path could not be searched.
	err error
}

// kernelFiles expands folders in order of name, leaving out hidden files and folders. No file is listed twice.
func kernelFiles(args []string) []kernelFile {
	var files []kernelFile
	seen := map[string]int{}
	add := func(file kernelFile) {
		absolute, _ := filepath.Abs(file.path)
		if at, has := seen[absolute]; has {
			files[at].inFolder = files[at].inFolder && file.inFolder
			return
		}
		seen[absolute] = len(files)
		files = append(files, file)
	}
	for _, arg := range args {
		if info, err := os.Stat(arg); err == nil && info.IsDir() {
			walkKernels(arg, add)
		} else {
			add(kernelFile{path: filepath.Clean(arg)})
		}
	}
	return files
}

func walkKernels(folder string, add func(kernelFile)) {
	// The separator makes the walk enter a folder that is a link.
	root := folder + string(filepath.Separator)
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // Errors go to add.
		extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
		switch {
		case err != nil:
			add(kernelFile{path: filepath.Clean(path), err: err})
		case path != root && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && slices.Contains(kernelExtensions, extension):
			add(kernelFile{path: path, inFolder: true})
		}
		return nil
	})
}
