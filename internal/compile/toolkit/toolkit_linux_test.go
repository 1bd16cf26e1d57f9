package toolkit

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fakeInstaller is a micromamba that lays out a toolkit at its --prefix, prints its arguments, and exits with $STATUS.
const fakeInstaller = `#!/bin/sh
PATH=/bin:/usr/bin
mkdir -p "$4/bin" "$4/lib" "$4/include" && touch "$4/lib/libnvrtc.so" "$4/include/cuda_fp16.h"
touch "$4/bin/nvcc" "$4/bin/cuobjdump"
echo "$@"
exit ${STATUS:-0}
`

func isolate(t *testing.T) {
	t.Helper()
	for _, name := range []string{"KSPEC_CUDA", "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "MAMBA_EXE", "CONDA_EXE"} {
		t.Setenv(name, "")
	}
	t.Setenv("KSPEC_CACHE", filepath.Join(t.TempDir(), "my cache"))
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	if err := os.WriteFile(filepath.Join(bin, "micromamba"), []byte(fakeInstaller), 0o755); err != nil {
		t.Fatal(err)
	}
}

func setUp(t *testing.T, version string) (root, log string) {
	t.Helper()
	var output strings.Builder
	root, err := Setup(t.Context(), version, &output)
	if err != nil {
		t.Fatal(err)
	}
	return root, output.String()
}

func wantFound(t *testing.T, root string) {
	t.Helper()
	if kit, err := Find(); err != nil || kit.Root != root {
		t.Errorf("found %+v and %v, want %s", kit, err, root)
	}
}

func TestSetupInstallsOnceAndFindPrefersInOrder(t *testing.T) {
	isolate(t)
	newer, log := setUp(t, "")
	if strings.Count(log, "\n") != 1 || !strings.Contains(log, "Installing CUDA "+DefaultVersion) {
		t.Errorf("an installation that succeeded printed %q", log)
	}
	if _, log := setUp(t, DefaultVersion); log != "" {
		t.Errorf("installed again: %q", log)
	}
	older, _ := setUp(t, "12.2")
	t.Setenv("CONDA_PREFIX", older)
	wantFound(t, newer)
	t.Setenv("CUDA_HOME", older)
	wantFound(t, older)
	t.Setenv("KSPEC_CUDA", newer)
	wantFound(t, newer)

	t.Setenv("KSPEC_CUDA", t.TempDir())
	if _, err := Find(); !errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), "kspec setup") {
		t.Errorf("a wrong KSPEC_CUDA gave %v", err)
	}
}

func TestProvideAddsNvccToAToolkitThatLacksIt(t *testing.T) {
	isolate(t)
	root, _ := setUp(t, "12.2")
	if err := os.Remove(filepath.Join(root, "bin", "nvcc")); err != nil {
		t.Fatal(err)
	}
	kit, _ := Open(root)
	if err := kit.CheckPrograms(); err == nil || !strings.Contains(err.Error(), "no nvcc; get it with `kspec setup`") {
		t.Errorf("without nvcc: %v", err)
	}

	t.Setenv("STATUS", "1")
	var log strings.Builder
	if _, _, err := Provide(t.Context(), &log); err == nil || !strings.Contains(log.String(), "conda-forge cuda-version=12.2") {
		t.Errorf("a failed installer gave %v, and printed %q", err, log.String())
	}
	wantFound(t, root)

	t.Setenv("STATUS", "0")
	_ = os.Remove(filepath.Join(root, "bin", "nvcc"))
	for _, want := range []bool{true, false} {
		if got, changed, err := Provide(t.Context(), io.Discard); got != root || changed != want || err != nil {
			t.Errorf("got %s, %v and %v; want %s and %v", got, changed, err, root, want)
		}
	}
}

func TestFailedSetupIsNotUsed(t *testing.T) {
	isolate(t)
	t.Setenv("STATUS", "1")
	if _, err := Setup(t.Context(), "", io.Discard); err == nil || len(installed()) > 0 {
		t.Errorf("got %v, and %v count as installed", err, installed())
	}
	t.Setenv("STATUS", "0")
	if _, log := setUp(t, ""); log == "" {
		t.Error("the broken toolkit was kept")
	}
}

func TestSetupRefusals(t *testing.T) {
	isolate(t)
	for _, version := range []string{"../13.0", "11.8", "13"} {
		if _, err := Setup(t.Context(), version, io.Discard); err == nil {
			t.Errorf("accepted the version %q", version)
		}
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := Setup(t.Context(), "", io.Discard); !errors.Is(err, ErrNoInstaller) {
		t.Errorf("got %v with no installer", err)
	}
}
