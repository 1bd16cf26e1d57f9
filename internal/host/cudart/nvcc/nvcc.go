// Package nvcc builds whole programs so that kspec can run them: with PTX, line numbers and the shared runtime.
package nvcc

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/compile/toolkit"
	"github.com/kspec-go/kspec/internal/disk"
)

// Target is an architecture, such as {90, "a"}.
type Target struct {
	Arch   int
	Suffix string
}

// ParseTarget reads an architecture. An empty one is sm_90a.
func ParseTarget(text string) (Target, error) {
	arch, suffix, err := compile.ParseArch(cmp.Or(text, "sm_90a"))
	return Target{arch, suffix}, err
}

func (t Target) String() string { return fmt.Sprint(t.Arch, t.Suffix) }

// Flags are those that a program needs. They can follow any others.
func (t Target) Flags() []string {
	return []string{"-cudart", "shared", "-g", "-lineinfo", "-gencode", fmt.Sprintf("arch=compute_%v,code=compute_%[1]v", t)}
}

// Request asks for a program from one file.
type Request struct {
	// File is relative to Dir. Temp is a folder for the files that a cancelled nvcc leaves.
	File, Dir, Temp string
	Flags           []string
	// Log gets a word that a build has begun, and nvcc's warnings.
	Log io.Writer
}

// Build returns the path of the program in the cache. It builds it again only if a file or a flag has changed.
func Build(ctx context.Context, kit *toolkit.Toolkit, r Request) (string, error) {
	if err := kit.CheckPrograms(); err != nil {
		return "", err
	}
	nvcc, _ := kit.Tool("nvcc")
	// The host's code is often a reference that takes long without -O1.
	flags := slices.Concat(r.Flags, []string{"-O1", "--extended-lambda", "--expt-relaxed-constexpr", r.File})
	listing, err := r.run(ctx, nvcc, io.Discard, append(slices.Clip(flags), "-M"))
	if err != nil {
		return "", err
	}
	settings := fmt.Sprintf("%q", []any{nvcc, r.Dir, flags, nvccVariables()})
	folder, err := disk.CachePath("programs", fmt.Sprintf("%.8x", sha256.Sum256([]byte(settings))))
	if err != nil {
		return "", err
	}
	version, err := r.digest(prerequisites(listing))
	if err != nil {
		return "", err
	}
	unlock, err := disk.Lock(ctx, folder)
	if err != nil {
		return "", err
	}
	defer unlock()
	program := filepath.Join(folder, version, strings.TrimSuffix(filepath.Base(r.File), filepath.Ext(r.File)))
	if now := time.Now(); os.Chtimes(filepath.Dir(program), now, now) == nil {
		return program, nil
	}
	prune(folder)
	fmt.Fprintln(r.Log, "kspec: building", filepath.Base(r.File))
	return program, r.build(ctx, nvcc, append(flags, libraries(kit)...), program)
}

func (r Request) build(ctx context.Context, nvcc string, flags []string, program string) error {
	folder := filepath.Dir(program)
	partial := folder + ".partial"
	if err := os.MkdirAll(partial, 0o777); err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if _, err := r.run(ctx, nvcc, r.Log, append(flags, "-o", filepath.Join(partial, filepath.Base(program)))); err != nil {
		return err
	}
	return os.Rename(partial, folder)
}

// lacksMain matches the words of GNU's linkers.
var lacksMain = regexp.MustCompile("undefined reference to [`']main'")

func (r Request) run(ctx context.Context, nvcc string, warnings io.Writer, args []string) (string, error) {
	var log bytes.Buffer
	command := exec.CommandContext(ctx, nvcc, args...)
	command.Dir, command.Stderr = r.Dir, &log
	command.Env = append(command.Environ(), "TMPDIR="+r.Temp)
	endWithChildren(command)
	output, err := command.Output()
	if err != nil && lacksMain.Match(log.Bytes()) {
		return "", fmt.Errorf("%s has no main, so it is not a program; `kspec check` tests a kernel alone, and `kspec init` prepares that", r.File)
	}
	if err != nil {
		cause := cmp.Or(context.Cause(ctx), errors.New(cmp.Or(strings.TrimSpace(log.String()), err.Error())))
		return "", fmt.Errorf("nvcc could not build %s:\n%w", r.File, cause)
	}
	_, err = log.WriteTo(warnings)
	return string(output), err
}

// libraries are those that kspec stands in for, which a file of its own has no way to ask for.
func libraries(kit *toolkit.Toolkit) (flags []string) {
	for _, name := range []string{"cuda", "cublas", "cublasLt"} {
		if path := kit.Library(name); path != "" {
			flags = append(flags, "-L"+filepath.Dir(path), "-l"+name)
		}
	}
	return flags
}

func nvccVariables() []string {
	variables := slices.DeleteFunc(os.Environ(), func(v string) bool { return !strings.HasPrefix(v, "NVCC_") })
	slices.Sort(variables)
	return variables
}

var wordPattern = regexp.MustCompile(`(?:\\ |\S)+`)

// prerequisites reads the files of a rule for make.
func prerequisites(rule string) (files []string) {
	_, list, _ := strings.Cut(rule, " : ")
	for _, word := range wordPattern.FindAllString(list, -1) {
		if word != `\` {
			files = append(files, strings.ReplaceAll(word, `\ `, " "))
		}
	}
	return files
}

func (r Request) digest(files []string) (string, error) {
	hash := sha256.New()
	for _, file := range append(files, r.File) {
		if !filepath.IsAbs(file) {
			file = filepath.Join(r.Dir, file)
		}
		text, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		fmt.Fprintln(hash, file, len(text))
		hash.Write(text)
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil)), nil
}

// prune removes the versions of a program that no run can still be using. A failure costs only room.
func prune(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(folder, entry.Name()))
		}
	}
}
