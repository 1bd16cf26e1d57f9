package devices

import (
	"strconv"

	"github.com/kspec-go/kspec/internal/cuda"
)

// Pool names the GPUs of this machine, which All stands for. With none, the error says why.
func Pool() ([]string, error) {
	count, err := cuda.Count()
	names := make([]string, count)
	for i := range names {
		names[i] = "cuda:" + strconv.Itoa(i)
	}
	return names, err
}
