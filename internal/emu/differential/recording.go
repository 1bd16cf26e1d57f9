package differential

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"iter"
	"os"
)

// recording is a GPU's answers in few bytes.
type recording struct {
	Model, Driver string
	// Operands has a digest of each table, to tell a changed question from a changed answer.
	Operands map[string]uint32
	// Digests is for the exact probes, and Samples holds some results of each approximate one.
	Digests map[string]uint32
	Samples map[string][]uint64
}

func newRecording(model, driver string) *recording {
	return &recording{model, driver, map[string]uint32{}, map[string]uint32{}, map[string][]uint64{}}
}

func digest(data []byte) uint32 { return crc32.ChecksumIEEE(data) }

// sampledRow picks the first rows, which hold the most telling edges, and then rows at an odd stride.
func sampledRow(n int) int {
	const leading, stride = 64, 53
	return min(n, leading) + max(n-leading, 0)*stride
}

func (p *probe) sample(a answer) (values []uint64) {
	for n := 0; sampledRow(n) < p.operands.size; n++ {
		values = append(values, p.value(a, 0, sampledRow(n)))
	}
	return values
}

// sampled gives the row and the value of each result in a sample.
func sampled(sample []uint64) iter.Seq2[int, uint64] {
	return func(yield func(int, uint64) bool) {
		for n, value := range sample {
			if !yield(sampledRow(n), value) {
				return
			}
		}
	}
}

func (r *recording) add(b *batch, answers []answer) {
	r.Operands[b.operands.name] = digest(b.operands.bytes())
	for i, p := range b.probes {
		if p.bound == nil {
			r.Digests[p.name] = digest(answers[i])
		} else {
			r.Samples[p.name] = p.sample(answers[i])
		}
	}
}

// check holds exact answers against the recording, and approximate ones against the documented error.
func (r *recording) check(b *batch, answers []answer) error {
	if r.Operands[b.operands.name] != digest(b.operands.bytes()) {
		return fmt.Errorf("the operands %q are not those of the recording: record again", b.operands.name)
	}
	var errs []error
	for i, p := range b.probes {
		if p.bound != nil {
			_, err := p.worst(p.values(answers[i]))
			errs = append(errs, err)
		} else if digest(answers[i]) != r.Digests[p.name] {
			errs = append(errs, fmt.Errorf("%s: the results are not those of the %s; a run on a GPU names the rows", p.name, r.Model))
		}
	}
	return errors.Join(errs...)
}

func (r *recording) save(path string) error {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(w).Encode(r), w.Close()); err != nil {
		return err
	}
	return os.WriteFile(path, packed.Bytes(), 0o644)
}

func loadRecording(path string) (*recording, error) {
	packed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	r := new(recording)
	return r, json.NewDecoder(text).Decode(r)
}
