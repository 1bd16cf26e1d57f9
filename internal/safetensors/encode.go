// Package safetensors writes tensors in the format that Python's safetensors.torch.load_file reads.
package safetensors

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
)

var dtypeNames = map[fixtures.DType]string{
	fixtures.Float16: "F16", fixtures.BFloat16: "BF16", fixtures.Float32: "F32", fixtures.Float64: "F64", fixtures.Int32: "I32", fixtures.Int64: "I64",
}

type entry struct {
	DType   string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

// Encode returns a file with the tensors, each made contiguous, and the metadata.
func Encode(tensors map[string]*fixtures.Tensor, metadata map[string]string) ([]byte, error) {
	const alignment = 8
	header := map[string]any{"__metadata__": metadata}
	var data []byte
	// With the widest first, every tensor is aligned.
	for _, name := range slices.SortedFunc(maps.Keys(tensors), func(a, b string) int {
		return cmp.Or(tensors[b].DType.Size()-tensors[a].DType.Size(), cmp.Compare(a, b))
	}) {
		t, start := tensors[name], len(data)
		data = append(data, make([]byte, t.Len()*t.DType.Size())...)
		if err := t.ReadBytes(0, data[start:]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		header[name] = entry{dtypeNames[t.DType], append([]int{}, t.Shape...), [2]int{start, len(data)}}
	}
	text, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	for len(text)%alignment != 0 {
		text = append(text, ' ')
	}
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text, data), nil
}
