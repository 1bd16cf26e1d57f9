package reference

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/kspec-go/kspec/fixtures"
)

//go:embed serve.py
var serveScript string

// replyMark starts a reply, so that what Python prints while it starts is passed over.
const replyMark = "kspec:"

// process is a Python that runs serve.py.
type process struct {
	// path is the python3 that the PATH gave.
	path     string
	requests io.Writer
	replies  *bufio.Reader
	printed  *tail
	// stop ends it and waits for that. It may be called again.
	stop func()
	// state says how it ended.
	state *os.ProcessState
}

// tensor is one in a message.
type tensor struct {
	Name  string `json:"name"`
	DType string `json:"dtype"`
	Shape []int  `json:"shape"`
	Bytes int    `json:"bytes"`
	data  []byte
}

type reply struct {
	signature
	Tensors []tensor `json:"tensors"`
	Error   string   `json:"error"`
	Line    int      `json:"line"`
}

// raised is the exception that a reply tells of, if any.
func (r *reply) raised() error {
	switch {
	case r.Error == "":
		return nil
	case r.Line == 0:
		return fmt.Errorf("it raised %s", r.Error)
	}
	return fmt.Errorf("line %d raised %s", r.Line, r.Error)
}

// describe widens int32 for torch, which wants int64 for most indices.
func describe(in Input, forTorch bool) tensor {
	t := tensor{Name: in.Name, DType: in.DType.String(), Shape: append([]int{}, in.Shape...), data: in.Storage}
	if forTorch && in.DType == fixtures.Int32 {
		t.DType = fixtures.Int64.String()
		t.data, _ = binary.Append(nil, binary.LittleEndian, in.Int64s()) // It takes any []int64.
	}
	t.Bytes = len(t.data)
	return t
}

func startProcess(file, name string) (*process, error) {
	if _, err := os.Stat(file); err != nil {
		return nil, err
	}
	// -B leaves no __pycache__ beside the user's files.
	command := exec.Command("python3", "-B", "-u", "-c", serveScript, file, name) //nolint:noctx // It outlives a call.
	p := &process{path: command.Path, printed: &tail{}}
	command.Stderr, command.WaitDelay = p.printed, time.Second
	// One thread gives the same sums on every machine, and leaves the cores to the search.
	command.Env = append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1")
	kill := isolate(command)
	requests, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("it needs a python3 with NumPy: %w", err)
	}
	p.requests, p.replies = requests, bufio.NewReader(replies)
	p.stop = sync.OnceFunc(func() {
		kill()
		_ = command.Wait() // The state has what it would say.
		p.state = command.ProcessState
	})
	return p, nil
}

// exchange sends a request, unless that is nil, and reads the reply. After an error the process is of no more use.
func (p *process) exchange(ctx context.Context, r *request) (*reply, error) {
	defer context.AfterFunc(ctx, p.stop)()
	if r != nil {
		_ = p.send(r) // If Python has gone, reading tells why.
	}
	answer, err := p.receive()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		p.stop()
		return nil, fmt.Errorf("its Python ended without an answer (%v)%s", p.state, p.printed)
	}
	return answer, nil
}

func (p *process) send(r *request) error {
	if err := json.NewEncoder(p.requests).Encode(r); err != nil {
		return err
	}
	for _, t := range r.Tensors {
		if _, err := p.requests.Write(t.data); err != nil {
			return err
		}
	}
	return nil
}

func (p *process) receive() (*reply, error) {
	var header []byte
	for found := false; !found; {
		line, err := p.replies.ReadBytes('\n')
		if err != nil {
			return nil, err
		}
		header, found = bytes.CutPrefix(line, []byte(replyMark))
	}
	answer := &reply{}
	if err := json.Unmarshal(header, answer); err != nil {
		return nil, err
	}
	for i := range answer.Tensors {
		t := &answer.Tensors[i]
		t.data = make([]byte, t.Bytes)
		if _, err := io.ReadFull(p.replies, t.data); err != nil {
			return nil, err
		}
	}
	return answer, nil
}

// tail keeps the end of what a process prints.
type tail struct{ text []byte }

func (t *tail) Write(data []byte) (int, error) {
	const kept = 500
	t.text = append(t.text, data...)
	t.text = t.text[max(len(t.text)-kept, 0):]
	return len(data), nil
}

// String continues a message.
func (t *tail) String() string {
	if text := strings.TrimSpace(string(t.text)); text != "" {
		return fmt.Sprintf("; it last printed %q", text)
	}
	return ""
}
