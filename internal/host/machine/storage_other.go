//go:build !linux

package machine

import "errors"

func newStorage(size int64, shared bool) (storage, error) {
	if shared {
		return storage{}, errors.New("pinned and managed memory need Linux")
	}
	return storage{data: make([]byte, size)}, nil
}

func (storage) free() {}
