package trial

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Digest tells one compiled kernel from another. Comments and line numbers do not change it.
func (k *Kernel) Digest() string {
	hash := sha256.New()
	for line := range strings.Lines(k.Module.Text) {
		code, _, _ := strings.Cut(line, "//")
		if words := strings.Fields(code); len(words) > 0 && words[0] != ".loc" && words[0] != ".file" {
			fmt.Fprintln(hash, words)
		}
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}
