package catalog

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/ptx"
)

func eachFolder(t *testing.T, test func(t *testing.T, folder Folder, files fs.FS)) {
	for _, folder := range []Folder{Shipped(), Faulty()} {
		t.Run(folder.Path, func(t *testing.T) { test(t, folder, os.DirFS(filepath.Join("../../..", folder.Path))) })
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestPTXWasGeneratedFromTheseSources(t *testing.T) {
	eachFolder(t, func(t *testing.T, folder Folder, files fs.FS) {
		if strings.TrimSpace(string(must(fs.ReadFile(files, HashFile)))) != must(folder.Hash(files)) {
			t.Error("the sources have changed since the PTX was generated; run `make generate`")
		}
	})
}

func TestHashFollowsSourcesAndVariantsButNotLineEnds(t *testing.T) {
	hash := func(header string, arch int) string {
		folder := Folder{Variants: []Variant{{Key{"add", fixtures.Float32, nil}, arch}}}
		return must(folder.Hash(fstest.MapFS{"cuda/add.cu": {}, "cuda/add.cuh": {Data: []byte(header)}}))
	}
	base := hash("a\n", 70)
	if hash("b\n", 70) == base || hash("a\n", 80) == base {
		t.Error("a change to a header or to a variant left the hash as it was")
	}
	if hash("a\r\n", 70) != base {
		t.Error("a checkout with CRLF has another hash")
	}
}

func TestEachVariantIsOnePortableKernel(t *testing.T) {
	fileName := regexp.MustCompile(`(?m)^\.file \d+ "(.*)"`)
	eachFolder(t, func(t *testing.T, folder Folder, files fs.FS) {
		if got := must(fs.Glob(files, PTXDir+"/*.ptx")); len(got) != len(folder.Variants) {
			t.Errorf("%d PTX files for %d variants", len(got), len(folder.Variants))
		}
		for _, v := range folder.Variants {
			text := string(must(fs.ReadFile(files, v.PTXFile())))
			if module := must(ptx.Parse(v.PTXFile(), text)); module.Version != "8.2" || len(module.Entries()) != 1 {
				t.Errorf("%s is PTX %s with %d kernels, want 8.2 with one", v.Key, module.Version, len(module.Entries()))
			}
			for _, name := range fileName.FindAllStringSubmatch(text, -1) {
				if !strings.HasPrefix(name[1], folder.Path+"/cuda/") && !strings.HasPrefix(name[1], "<") {
					t.Errorf("%s names the file %s", v.Key, name[1])
				}
			}
		}
	})
}

func TestEachSourceIsShippedAndHasOneDirective(t *testing.T) {
	eachFolder(t, func(t *testing.T, folder Folder, files fs.FS) {
		for _, name := range must(fs.Glob(files, SourceDir+"/*.cu")) {
			if n := strings.Count(string(must(fs.ReadFile(files, name))), "\n// kspec: op="); n != 1 {
				t.Errorf("%s has %d directives", name, n)
			}
			if !slices.ContainsFunc(folder.Variants, func(v Variant) bool { return v.SourceFile() == name }) {
				t.Errorf("%s has no variant", name)
			}
		}
	})
}
