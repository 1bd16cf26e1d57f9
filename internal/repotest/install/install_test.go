//go:build outside && linux

package install

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/compile/toolkit"
	"github.com/kspec-go/kspec/internal/disk"
	"github.com/kspec-go/kspec/internal/repotest/manual"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var root = must(filepath.Abs("../../.."))

// shell runs scripts in one folder, with settings beyond the test's own.
type shell struct {
	t      *testing.T
	folder string
	env    []string
}

func newShell(t *testing.T, env ...string) shell {
	kit := must(toolkit.Find())
	return shell{t, t.TempDir(), append([]string{"ROOT=" + root, "KSPEC_CUDA=" + kit.Root, "KSPEC_DEVICE=emu", "KSPEC_OUT=", "KSPEC_WORKER="}, env...)}
}

// run wants the script to end with that exit code, and to print each of the phrases.
func (s shell) run(code int, script string, phrases ...string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), "bash", "-ec", script)
	cmd.Dir, cmd.Env = s.folder, append(os.Environ(), s.env...)
	bytes, _ := cmd.CombinedOutput()
	output := string(bytes)
	if cmd.ProcessState.ExitCode() != code || slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(output, p) }) {
		s.t.Fatalf("%s\nshould exit %d and print %q, but: %v\n%s", script, code, phrases, cmd.ProcessState, output)
	}
	return strings.TrimSpace(output)
}

// documented is the block of the manual that has those words.
func documented(t *testing.T, words string) string {
	for _, b := range must(manual.Read(root + "/docs/install.md")) {
		if strings.Contains(b.Text, words) {
			return b.Text
		}
	}
	t.Fatalf("no block of the page has %q", words)
	return ""
}

// publish commits the working tree to a new repository, and returns settings with which go finds the module there and nowhere else.
func publish(t *testing.T) []string {
	s := newShell(t, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	s.run(0, `git init -q -b main kspec
		env -u GIT_CONFIG_GLOBAL -u GIT_CONFIG_NOSYSTEM git -C "$ROOT" ls-files -z --cached --others --exclude-standard >files
		(cd "$ROOT" && git --git-dir="$OLDPWD/kspec/.git" update-index --add --remove -z --stdin) <files
		git -C kspec -c user.name=test -c user.email=test@example.invalid commit -q -m Snapshot`)
	downloads := filepath.Join(s.run(0, "go env GOMODCACHE"), "cache/download")
	proxies := strings.TrimSuffix("file://"+downloads+","+s.run(0, "go env GOPROXY"), ",direct")
	s.env = append(s.env, "GIT_CONFIG_GLOBAL="+s.folder+"/gitconfig", "GOENV="+s.folder+"/goenv", "GOPRIVATE=")
	s.run(0, strings.ReplaceAll(documented(t, "insteadOf"), "/srv/git/kspec", s.folder+"/kspec"))
	// With -trimpath, what was compiled from one module cache serves another.
	return []string{
		"GIT_CONFIG_GLOBAL=" + s.folder + "/gitconfig", "GOENV=" + s.folder + "/goenv", "GOPRIVATE=", "GIT_ALLOW_PROTOCOL=file",
		"GOMODCACHE=" + s.folder + "/modules", "GOPROXY=" + proxies, "GOSUMDB=off", "GOWORK=off",
		"GOFLAGS=-trimpath -modcacherw", "CGO_ENABLED=0", "GOBIN=" + s.folder + "/bin", "PATH=" + s.folder + "/bin:" + os.Getenv("PATH"),
	}
}

// checkKernels wants the verdicts of the kspec on the PATH, for PTX and for CUDA C++.
func checkKernels(s shell) {
	s.run(0, `cp "$ROOT"/internal/cli/testdata/kernels/right.ptx "$ROOT"/examples/softmax.cu .`)
	s.run(0, "kspec check right.ptx", "PASS right.ptx")
	s.run(1, "kspec check softmax.cu --dtype float16", "mismatch")
}

// pretendGPU makes a driver that counts one GPU and can do no more, and a cache that has no worker.
// The cache's path is always the same, since Go compiles the worker again for another.
func pretendGPU(s shell) (withGPU shell, workers string) {
	s.run(0, `mkdir driver && cc -shared -fPIC -x c -o driver/libcuda.so.1 - <<<'int cuInit(unsigned f) { return 0; } int cuDeviceGetCount(int *n) { *n = 1; return 0; }'`)
	folder := must(disk.CachePath("install-test"))
	if err := os.RemoveAll(folder); err != nil {
		s.t.Fatal(err)
	}
	s.env = slices.Concat(s.env, []string{"LD_LIBRARY_PATH=" + s.folder + "/driver", "KSPEC_DEVICE=cuda", "KSPEC_CACHE=" + folder})
	return s, folder + "/worker/kspec-cuda-*"
}

// expectWorker runs a script that cannot be judged on the pretended GPU, and wants it to have built a worker on the way.
func expectWorker(s shell, code int, script string) {
	s, pattern := pretendGPU(s)
	output := s.run(code, script)
	workers := must(filepath.Glob(pattern))
	if len(workers) != 1 || !slices.Contains(must(openELF(s.t, workers[0]).ImportedLibraries()), "libcuda.so.1") {
		s.t.Errorf("the workers are %v after:\n%s", workers, output)
	}
}

func openELF(t *testing.T, path string) *elf.File {
	program := must(elf.Open(path))
	t.Cleanup(func() { program.Close() })
	return program
}

func TestFromAGitURL(t *testing.T) {
	env := publish(t)
	t.Run("go install", func(t *testing.T) {
		s := newShell(t, env...)
		s.run(0, documented(t, "go install"))
		s.run(0, "kspec version", "kspec v0.0.0-")
		checkKernels(s)
		expectWorker(s, 2, "kspec check right.ptx")
	})
	t.Run("go get", func(t *testing.T) {
		s := newShell(t, env...)
		s.run(0, `cp "$ROOT"/examples/suite/{kernels_test.go,softmax_tiled.cu} .`)
		s.run(0, documented(t, "go get"), "12 Passed", "0 Skipped")
		expectWorker(s, 1, "go test")
		s.run(1, "sed -i s/-INFINITY/INFINITY/ softmax_tiled.cu && go test", "mismatch")
	})
}

func TestTheArchive(t *testing.T) {
	s := newShell(t)
	s.run(0, `here=$PWD; cd "$ROOT"; DIST=$here `+documented(t, "make dist"))
	// Where it is unpacked there is no Go and no C compiler.
	s.run(0, `mkdir tools && for tool in tar gzip cp; do ln -s "$(command -v $tool)" tools; done`)
	s.env = append(s.env, "PATH="+s.folder+"/tools", "KSPEC_CACHE="+s.folder+"/cache")
	s.run(0, documented(t, "tar "), s.folder+"/kspec/kspec-cuda")
	s.env = append(s.env, "PATH="+s.folder+"/tools:"+s.folder+"/kspec")
	checkKernels(s)

	// The toolkit's stub has every symbol that the worker needs, and answers each call with an error.
	if err := os.Symlink(must(toolkit.Find()).DriverStub(), s.folder+"/tools/libcuda.so.1"); err != nil {
		t.Fatal(err)
	}
	if output := s.run(0, "LD_BIND_NOW=1 LD_LIBRARY_PATH=$PWD/tools kspec-cuda || true"); strings.Contains(output, "symbol") || strings.Contains(output, "shared libraries") {
		t.Errorf("the worker does not load: %s", output)
	}
	for _, name := range []string{"kspec", "kspec-cuda"} {
		for _, symbol := range must(openELF(t, s.folder+"/kspec/"+name).ImportedSymbols()) {
			var minor int
			if _, err := fmt.Sscanf(symbol.Version, "GLIBC_2.%d", &minor); err == nil && minor > 17 {
				t.Errorf("%s needs %s of %s, and the manual promises 2.17", name, symbol.Name, symbol.Version)
			}
		}
	}
}
