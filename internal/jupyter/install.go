// Package jupyter registers kspec as a Jupyter kernel. The kernel itself is in the packages below this one:
// session runs cells, server and wire bring them from a client, and notebook brings them from a file.
package jupyter

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/kspec-go/kspec/internal/jupyter/session"
)

// Install writes the kernel's description under a prefix or, if that is empty, for the user. It returns the folder.
// The command starts the kernel once the path of a connection file is added.
func Install(prefix string, command []string) (string, error) {
	data, err := dataFolder(prefix)
	if err != nil {
		return "", err
	}
	spec := session.KernelSpec()
	delete(spec, "name")
	spec["argv"] = append(slices.Clone(command), "{connection_file}")
	// A signal would also reach the CUDA worker, and Windows has none.
	spec["interrupt_mode"] = "message"
	text, err := json.MarshalIndent(spec, "", "  ")
	if err != nil {
		return "", err
	}
	folder := filepath.Join(data, "kernels", session.KernelName)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	return folder, os.WriteFile(filepath.Join(folder, "kernel.json"), append(text, '\n'), 0o666)
}

// dataFolder follows Jupyter's own rules.
func dataFolder(prefix string) (string, error) {
	if prefix != "" {
		return filepath.Join(prefix, "share", "jupyter"), nil
	}
	if folder := os.Getenv("JUPYTER_DATA_DIR"); folder != "" {
		return folder, nil
	}
	home, err := os.UserHomeDir()
	switch xdg := os.Getenv("XDG_DATA_HOME"); {
	case runtime.GOOS == "windows":
		folder, err := os.UserConfigDir()
		return filepath.Join(folder, "jupyter"), err
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Jupyter"), err
	case xdg != "":
		return filepath.Join(xdg, "jupyter"), nil
	}
	return filepath.Join(home, ".local", "share", "jupyter"), err
}
