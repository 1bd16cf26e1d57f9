package toolkit

import (
	"fmt"
	"os/exec"
	"path/filepath"
)

// Tool returns the path of one of the toolkit's programs, such as nvcc.
func (k *Toolkit) Tool(name string) (string, error) {
	if path := k.first([]string{"bin"}, name); path != "" {
		return path, nil
	}
	setup := "kspec setup"
	if !k.isOwn() {
		setup += " --cuda " + DefaultVersion
	}
	return "", fmt.Errorf("the CUDA toolkit at %s has no %s; get it with `%s`, or name another with KSPEC_CUDA",
		k.Root, name, setup)
}

// Library returns the shared library that -lNAME would link against, which may be a stub, or "" if there is none.
func (k *Toolkit) Library(name string) string {
	return k.library("stubs/lib"+name+".so", "lib"+name+".so")
}

// CheckPrograms returns what this machine lacks to build whole programs and read their PTX, or nil.
func (k *Toolkit) CheckPrograms() error {
	if err := k.checkTools(); err != nil {
		return err
	}
	if _, err := exec.LookPath("g++"); err != nil {
		return fmt.Errorf("nvcc needs a C++ compiler; install g++: %w", err)
	}
	return nil
}

func (k *Toolkit) checkTools() error {
	for _, name := range []string{"nvcc", "cuobjdump"} {
		if _, err := k.Tool(name); err != nil {
			return err
		}
	}
	return nil
}

// isOwn reports whether Setup installed the toolkit.
func (k *Toolkit) isOwn() bool { return exists(filepath.Join(k.Root, completeMark)) }
