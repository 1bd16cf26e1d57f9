package disk

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// CachePath joins names to the folder of things that can be made again: toolkits, workers and compiled PTX.
// That is $KSPEC_CACHE, or else "kspec" in the user's cache folder.
func CachePath(names ...string) (string, error) {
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

// Lock waits until no other process or goroutine is making path. The lock ends with its holder's process at the latest.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(path+".lock", flock.SetPermissions(0o644))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { lock.Close() }, nil
}
