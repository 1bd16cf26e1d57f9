package compile_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/kspec-go/kspec/internal/compile"
)

// interfere compiles with a library that is a pipe, so that the child waits for ever. It calls act once it does.
func interfere(ctx context.Context, t *testing.T, act func()) error {
	t.Helper()
	const library = "toolkit/lib/libnvrtc.so"
	write(t, "toolkit/include/cuda_fp16.h", "")
	if err := errors.Join(os.Mkdir("toolkit/lib", 0o700), syscall.Mkfifo(library, 0o600)); err != nil {
		t.Fatal(err)
	}
	compiler, err := compile.Open("toolkit")
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		if pipe, err := os.OpenFile(library, os.O_WRONLY, 0); err == nil {
			act()
			<-t.Context().Done()
			pipe.Close()
		}
	}()
	_, err = compiler.Compile(ctx, compile.Request{Name: "k.cu"})
	return err
}

func signalChildren(signal syscall.Signal) {
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		stat, _ := os.ReadFile(path)
		fields := strings.Fields(string(stat[strings.LastIndex(string(stat), ")")+1:]))
		if len(fields) > 1 && fields[1] == strconv.Itoa(os.Getpid()) {
			child, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			_ = syscall.Kill(child, signal)
		}
	}
}

func TestACrashOfNVRTCIsAnError(t *testing.T) {
	compiler := workspace(t, nil)
	mustCompile(t, compiler, compile.Request{Source: storing("1")})
	err := interfere(t.Context(), t, func() { signalChildren(syscall.SIGKILL) })
	wantIn(t, fmt.Sprint(err), "k.cu: NVRTC crashed (signal: killed)")
	// The child that waited since the first compile was killed too.
	mustCompile(t, compiler, compile.Request{Source: storing("2")})
}

func TestACompileCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	workspace(t, nil)
	if err := interfere(ctx, t, cancel); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
