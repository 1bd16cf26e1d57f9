package triton

import (
	"encoding/json"
	"fmt"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/host/machine"
	"github.com/kspec-go/kspec/internal/host/wire"
	"github.com/kspec-go/kspec/internal/ptx"
)

// session is the state of one Python process.
type session struct {
	machine *machine.Machine
	kernels []*kernel
	causes  *causes
	// stored has the storages that were sent for the coming launch, by address.
	stored map[uint64]bool
	// names has what the latest launch of a storage called it.
	names map[uint64]tensorName
}

func newSession(m *machine.Machine) *session {
	return &session{machine: m, causes: newCauses(), stored: map[uint64]bool{}, names: map[uint64]tensorName{}}
}

// A request or an answer has its fields as JSON in its first blob. Any other blobs are binary.
type (
	blobs  = [][]byte
	answer struct {
		fields any
		blobs  blobs
	}
	handler func(*session, wire.Message) (answer, error)
)

var handlers = map[string]handler{
	"device":   decoding((*session).describeDevice),
	"allocate": decoding((*session).allocate),
	"free":     decoding((*session).free),
	"store":    decoding((*session).store),
	"fetch":    decoding((*session).fetch),
	"load":     decoding((*session).load),
	"launch":   decoding((*session).launch),
	"observe":  decoding((*session).observe),
	"start":    decoding((*session).startTest),
	"end":      decoding((*session).endTest),
	"note":     decoding((*session).note),
	"refuse":   decoding((*session).refuse),
}

func decoding[Fields any](method func(*session, Fields, wire.Message) (answer, error)) handler {
	return func(s *session, request wire.Message) (answer, error) {
		var fields Fields
		if err := json.Unmarshal(request.Blob(0), &fields); err != nil {
			return answer{}, fmt.Errorf("cannot read Python's request %q: %w", request.Name, err)
		}
		return method(s, fields, request)
	}
}

func (s *session) handle(request wire.Message) (wire.Message, error) {
	handle := handlers[request.Name]
	if handle == nil {
		return wire.Message{}, fmt.Errorf("there is no request %q", request.Name)
	}
	a, err := handle(s, request)
	if err != nil {
		return wire.Message{}, err
	}
	fields, err := json.Marshal(a.fields)
	return wire.Message{Blobs: append(blobs{fields}, a.blobs...)}, err
}

type object = map[string]any

// describeDevice answers with an H100's properties, under the names that torch and Triton have for them.
func (s *session) describeDevice(struct{}, wire.Message) (answer, error) {
	const registers, threads, warp, l2 = 64 << 10, 2048, 32, 50 << 20
	info := s.machine.Info()
	return answer{fields: object{
		"capability": info.Arch,
		"torch": object{
			"name": "NVIDIA H100 (emulated by kspec)", "major": info.Arch / 10, "minor": info.Arch % 10,
			"multi_processor_count": info.SMs, "total_memory": int64(80 << 30), "L2_cache_size": l2, "warp_size": warp,
			"regs_per_multiprocessor": registers, "max_threads_per_multi_processor": threads, "max_threads_per_block": 1024,
			"shared_memory_per_block": 48 << 10, "shared_memory_per_block_optin": info.SharedPerBlock,
			"shared_memory_per_multiprocessor": info.SharedPerBlock + 1<<10,
			"is_integrated":                    0, "is_multi_gpu_board": 0, "gcnArchName": "",
		},
		"triton": object{
			"max_shared_mem": info.SharedPerBlock, "multiprocessor_count": info.SMs, "max_num_regs": registers,
			"warpSize": warp, "sm_clock_rate": 1_980_000, "mem_clock_rate": 2_619_000, "mem_bus_width": 5120,
		},
	}}, nil
}

type test struct {
	Name string
	Site ptx.Position
}

func (s *session) startTest(t test, _ wire.Message) (answer, error) {
	s.machine.StartCase(t.Name, t.Site.File, t.Site.Line)
	return answer{}, nil
}

func (s *session) endTest(ending machine.Ending, _ wire.Message) (answer, error) {
	s.machine.EndCase(ending)
	return answer{}, nil
}

func (s *session) note(note struct{ Text string }, _ wire.Message) (answer, error) {
	s.machine.Note(note.Text)
	return answer{}, nil
}

type refusal struct {
	What string
	Site ptx.Position
}

func (s *session) refuse(r refusal, _ wire.Message) (answer, error) {
	return answer{}, &device.UnsupportedError{What: r.What, File: r.Site.File, Line: r.Site.Line}
}

func (s *session) at(site ptx.Position) { s.machine.At(machine.SiteAt(site.File, site.Line)) }
