package directive

import (
	"io"
	"os"
)

// ReadFile returns the text of a kernel's file. It stops one byte past MaxFileBytes, which is enough to refuse the file.
func ReadFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	return string(data), err
}
