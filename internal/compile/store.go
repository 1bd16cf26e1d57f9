package compile

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"

	"github.com/kspec-go/kspec/internal/disk"
)

// storeFormat must change whenever the same program would give another Output.
const storeFormat = 5

func (c *Compiler) key(p *program) string {
	var texts []string
	for _, f := range p.files {
		texts = append(texts, f.name, f.text)
	}
	// fmt writes maps in the order of their keys.
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %q %q %q %q %q %q %q %q",
		storeFormat, c.identity, ownHeaders(), p.Main, texts, p.Headers, p.Kernels, p.Flags, p.Stamps)))
}

// An entry is a checksum, then an Output as JSON.
func recall(key string) *Output {
	path, err := disk.CachePath("ptx", key)
	if err != nil {
		return nil
	}
	entry, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	sum, body, _ := bytes.Cut(entry, []byte("\n"))
	output := &Output{Cached: true}
	if string(sum) != checksum(body) || json.Unmarshal(body, output) != nil {
		return nil
	}
	return output
}

// remember ignores failures, since a full or read-only cache costs only time.
func remember(key string, output *Output) {
	path, err := disk.CachePath("ptx", key)
	if err != nil {
		return
	}
	if body, err := json.Marshal(output); err == nil {
		_ = disk.WriteBytes(path, fmt.Appendf(nil, "%s\n%s", checksum(body), body))
	}
}

func checksum(body []byte) string { return fmt.Sprintf("%x", sha256.Sum256(body)) }
