package reference

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/plain"
)

// Python is a function in a Python file. Its process starts with the first call, and serves one call at a time.
type Python struct {
	File, Name string

	mu        sync.Mutex
	process   *process
	signature signature
	// failure ended the process. The calls that were waiting get it too.
	failure error
}

// signature is what serve.py tells of the function.
type signature struct {
	Found bool `json:"found"`
	// Functions are those that the file has instead.
	Functions    []string `json:"functions"`
	ImportsTorch bool     `json:"imports_torch"`
	// Modules are those that the function's own code names.
	Modules    []string    `json:"modules"`
	Parameters []parameter `json:"parameters"`
}

type parameter struct {
	Name       string `json:"name"`
	Kind       string `json:"kind"`
	Annotation string `json:"annotation"`
	Optional   bool   `json:"optional"`
}

type request struct {
	Precision string            `json:"precision"`
	Torch     bool              `json:"torch"`
	Integers  map[string]string `json:"integers"`
	Floats    map[string]string `json:"floats"`
	Tensors   []tensor          `json:"tensors"`
}

// Call is a Function, but for ctx.
func (p *Python) Call(ctx context.Context, call Call) ([]*fixtures.Tensor, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errHang)
	defer cancel()
	if p.failure == nil && p.process == nil {
		p.failure = p.start(ctx)
	}
	if p.failure != nil {
		return nil, p.failure
	}
	request, err := p.signature.bind(call)
	if err != nil {
		return nil, err
	}
	var answer *reply
	if answer, p.failure = p.process.exchange(ctx, request); p.failure != nil {
		return nil, p.failure
	}
	if err := answer.raised(); err != nil {
		return nil, err
	}
	return match(answer.Tensors, call.Outputs)
}

// Close ends the process, and any that it started.
func (p *Python) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.process != nil {
		p.process.stop()
		p.process = nil
	}
}

func (p *Python) start(ctx context.Context) (err error) {
	if p.process, err = startProcess(p.File, p.Name); err != nil {
		return err
	}
	answer, err := p.process.exchange(ctx, nil)
	switch {
	case err != nil:
		return err
	case answer.raised() != nil:
		return fmt.Errorf("while its file was imported, %w; it ran in %s, the first python3 of the PATH", answer.raised(), p.process.path)
	case !answer.Found:
		return fmt.Errorf("the file has no function %q; it has [%s]", p.Name, strings.Join(answer.Functions, ", "))
	}
	p.signature = answer.signature
	return nil
}

// takesTorch goes by the annotations, then by what the function uses, then by what its file imports.
func (s *signature) takesTorch() bool {
	for _, p := range s.Parameters {
		switch annotation := strings.ToLower(p.Annotation); {
		case strings.Contains(annotation, "tensor"):
			return true
		case strings.Contains(annotation, "ndarray"):
			return false
		}
	}
	usesTorch := slices.ContainsFunc(s.Modules, func(name string) bool { return strings.HasPrefix(name, "torch") })
	return usesTorch || s.ImportsTorch && !slices.Contains(s.Modules, "numpy")
}

// bind gives each parameter the input, size or scalar of its name.
func (s *signature) bind(call Call) (*request, error) {
	r := &request{
		Precision: call.Precision.String(), Torch: s.takesTorch(),
		Integers: map[string]string{}, Floats: map[string]string{}, Tensors: []tensor{},
	}
	var names []string
	for _, in := range call.Inputs {
		names = append(names, in.Name)
	}
	names = slices.Concat(names, slices.Sorted(maps.Keys(call.Scalars)), slices.Sorted(maps.Keys(call.Sizes)))
	for _, p := range s.Parameters {
		size, isSize := call.Sizes[p.Name]
		scalar, isScalar := call.Scalars[p.Name]
		input := slices.IndexFunc(call.Inputs, func(in Input) bool { return in.Name == p.Name })
		// A whole number is an int, so that it can be an index.
		isWhole := scalar == math.Trunc(scalar) && math.Abs(scalar) < 1<<31 && !strings.Contains(p.Annotation, "float")
		switch {
		case strings.HasPrefix(p.Kind, "VAR_"):
		case input >= 0:
			r.Tensors = append(r.Tensors, describe(call.Inputs[input], r.Torch))
		case isSize:
			r.Integers[p.Name] = strconv.Itoa(size)
		case isScalar && isWhole:
			r.Integers[p.Name] = strconv.Itoa(int(scalar))
		case isScalar:
			r.Floats[p.Name] = strconv.FormatFloat(scalar, 'g', -1, 64)
		case !p.Optional:
			return nil, fmt.Errorf("its parameter %s is no input, scalar or size of the directive, which has %s",
				p.Name, strings.Join(names, ", "))
		}
	}
	return r, nil
}

// match finds each output among what the function returned: by name in a dict, or else in order.
func match(returned []tensor, outputs []Output) (tensors []*fixtures.Tensor, err error) {
	var names []string
	for _, out := range outputs {
		names = append(names, out.Name)
	}
	isDict := len(returned) > 0 && returned[0].Name != ""
	if !isDict && len(returned) != len(outputs) {
		return nil, fmt.Errorf("it returns %s, but the outputs are %s", plain.Count(len(returned), "value"), strings.Join(names, ", "))
	}
	for i, name := range names {
		if isDict {
			i = slices.IndexFunc(returned, func(t tensor) bool { return t.Name == name })
		}
		if i < 0 {
			return nil, fmt.Errorf("it returns a dict without the output %s", name)
		}
		dtype, err := fixtures.ParseDType(returned[i].DType)
		if err != nil {
			return nil, fmt.Errorf("it returns %s for %s, where an array of floats, int32 or int64 is wanted", returned[i].DType, name)
		}
		t := fixtures.FromBytes(dtype, returned[i].data, returned[i].Shape...)
		if err := t.Err(); err != nil {
			return nil, err
		}
		tensors = append(tensors, t)
	}
	return tensors, nil
}
