// Package cache is kspec's folder of things that can be made again: toolkits, workers and compiled PTX.
package cache

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Path joins names to the cache folder, which is $KSPEC_CACHE or else "kspec" in the user's cache folder.
func Path(names ...string) (string, error) {
	root := os.Getenv("KSPEC_CACHE")
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no cache folder; set KSPEC_CACHE: %w", err)
		}
		root = filepath.Join(user, "kspec")
	}
	return filepath.Abs(filepath.Join(root, filepath.Join(names...)))
}

// Write replaces a file in one step, so that other processes see all of it or none.
func Write(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".partial-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
