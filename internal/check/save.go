package check

import (
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/golden"
	"github.com/kspec-go/kspec/internal/tensorfile"
)

var unsafeInName = regexp.MustCompile(`[^\w.=]+`)

// save runs a trial again, and writes its inputs, what the kernel left in each output, and what it should have.
func (s *search) save(t trial) (string, error) {
	if t.sampled || t.place.far || s.weight(t) > thoroughEffort.whole {
		return "", errors.New("the tensors are too large")
	}
	inputs, err := s.inputs(t)
	if err != nil {
		return "", err
	}
	v, tensors := s.try(t), map[string]*fixtures.Tensor{}
	for i, name := range s.Op.Inputs {
		tensors[name] = inputs[i]
	}
	for i, name := range s.Op.Outputs {
		if got := v.tensors[name]; got != nil && !got.Blank() {
			tensors[name+".got"] = got
		}
		if s.judgesValues(t.sizes) {
			references, err := s.referencesFor(t.sizes, inputs)
			if err != nil {
				return "", err
			}
			tensors[name+".want"] = references[i].Tensor()
		}
	}
	if s.c.saved != nil {
		maps.Copy(tensors, s.c.saved.Scalars())
	}
	metadata := map[string]string{"case": s.c.Name, "trial": s.describe(t), "seed": fmt.Sprint(s.c.options.Seed), golden.LayoutKey: string(t.place.layout)}
	// The checksum keeps apart files of one name in different folders.
	name := fmt.Sprintf("%s%s %s %08x", filepath.Base(s.File), strings.TrimPrefix(s.c.Name, s.File), s.dev.Info().ID, crc32.ChecksumIEEE([]byte(s.c.Name)))
	path := filepath.Join(s.c.options.SaveDir, unsafeInName.ReplaceAllString(name, "-")+".safetensors")
	return path, tensorfile.Write(path, tensors, metadata)
}
