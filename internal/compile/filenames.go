package compile

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// libraryPrefix marks the files that are not the user's, for ptx.IsLibrary.
const libraryPrefix = "<cuda>/"

var fileDirective = regexp.MustCompile(`(?m)^([ \t]*\.file[ \t]+\d+[ \t]+)(".*").*$`)

// fileNames makes the compiler's output the same in every working directory and wherever the toolkit lies.
type fileNames struct {
	toolkit []string // its include paths, outermost first
	user    []string
}

func (n fileNames) inLog(log string) string {
	for _, folder := range slices.Backward(n.toolkit) {
		log = strings.ReplaceAll(log, folder+"/", libraryPrefix)
	}
	return strings.TrimSpace(log)
}

func (n fileNames) inPTX(ptx string) string {
	return fileDirective.ReplaceAllStringFunc(ptx, func(line string) string {
		parts := fileDirective.FindStringSubmatch(line)
		written, err := strconv.Unquote(parts[2])
		if err != nil {
			written = parts[2][1 : len(parts[2])-1]
		}
		return parts[1] + quote(n.shorten(written))
	})
}

// shorten undoes NVRTC's joining of the working directory to a name.
func (n fileNames) shorten(written string) string {
	for _, name := range n.user {
		if absolute, err := filepath.Abs(name); written == name || err == nil && filepath.Clean(written) == absolute {
			return name
		}
	}
	if _, name, ok := strings.Cut(n.inLog(written), libraryPrefix); ok {
		return libraryPrefix + name
	}
	if base := path.Base(written); base == mainName || strings.HasPrefix(base, "<") || strings.HasPrefix(base, "__nv_") {
		return libraryPrefix + strings.Trim(base, "<>")
	}
	return written
}
