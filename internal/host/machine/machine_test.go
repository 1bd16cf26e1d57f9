package machine_test

import (
	"context"
	_ "embed"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/host/machine"
	"github.com/kspec-go/kspec/internal/ptx"
)

//go:embed testdata/kernels.ptx
var kernelsText string

var kernels = sync.OnceValues(func() (*ptx.Module, error) { return ptx.Parse("kernels.ptx", kernelsText) })

const (
	// words is the size of most buffers, and the count of threads of most launches.
	words = 32
	// pageable is the address of the host's own memory.
	pageable = 0x5000_0000_0000
	limit    = 1 << 20
)

// program is a host that makes its calls directly.
type program struct {
	*machine.Machine
	t      testing.TB
	ledger *machine.Ledger
	module *machine.Module
	host   *fakeHost
}

func newProgram(t testing.TB) *program { return newProgramIn(t.Context(), t) }

func newProgramIn(ctx context.Context, t testing.TB) *program {
	p := &program{t: t, ledger: machine.NewLedger(limit, nil), host: newFakeHost()}
	p.Machine = machine.New(ctx, p.ledger, p.host, "main")
	t.Cleanup(p.Close)
	source, err := kernels()
	p.must(err)
	p.module, err = p.Load(source)
	p.must(err)
	return p
}

func (p *program) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *program) alloc(kind machine.Kind, count int64) uint64 {
	p.t.Helper()
	a, err := p.Alloc(kind, 4*count)
	p.must(err)
	return a.Address
}

// weight is the address of the constant that the kernel add reads.
func (p *program) weight() uint64 {
	a, err := p.module.Variable("weight")
	p.must(err)
	return a.Address
}

// zeroed returns a buffer that has been set, and waited for.
func (p *program) zeroed() uint64 {
	address := p.alloc(machine.Device, words)
	p.fill(p.Legacy(), address, 0)
	p.must(p.SyncDevice())
	return address
}

func (p *program) fill(s *machine.Stream, address uint64, value byte) {
	p.t.Helper()
	p.must(p.Fill(s, machine.Fill{To: machine.Place{Address: address}, Width: 4 * words, Pattern: []byte{value, 0, 0, 0}}))
}

func copyOf(to, from uint64, count int64) machine.Copy {
	return machine.Copy{To: machine.Place{Address: to}, From: machine.Place{Address: from}, Width: 4 * count}
}

func (p *program) copyAsync(s *machine.Stream, to, from uint64, count int64) {
	p.t.Helper()
	c := copyOf(to, from, count)
	c.Async = true
	p.must(p.Copy(s, c))
}

// download returns the first word of a buffer, after copying count of them to the host.
func (p *program) download(address uint64, count int64) uint32 {
	p.t.Helper()
	p.must(p.Copy(p.Legacy(), copyOf(pageable, address, count)))
	return binary.LittleEndian.Uint32(p.host.memory)
}

func (p *program) try(s *machine.Stream, kernel string, threads int64, x, y uint64) (*machine.Outcome, error) {
	source, _ := kernels()
	launch := device.Launch{Entry: source.Function(kernel), Grid: device.Dim3{1, 1, 1}, Block: device.Dim3{threads, 1, 1}}
	for _, pointer := range []uint64{x, y} {
		launch.Args = append(launch.Args, device.Arg{Bytes: binary.LittleEndian.AppendUint64(nil, pointer)})
	}
	return p.Launch(s, p.module, launch)
}

func (p *program) launch(s *machine.Stream, kernel string, threads int64, x, y uint64) *machine.Outcome {
	p.t.Helper()
	outcome, err := p.try(s, kernel, threads, x, y)
	p.must(err)
	return outcome
}

// expect wants no finding since it was last called, or else one that has all the texts, and starts with the first.
func (p *program) expect(texts ...string) {
	p.t.Helper()
	found := p.TakeFindings()
	texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
	if len(found) != min(len(texts), 1) {
		p.t.Fatalf("got %v, want %q", found, texts)
	}
	for i, text := range texts {
		if got := found[0].String(); !strings.Contains(got, text) || i == 0 && !strings.HasPrefix(got, text) {
			p.t.Errorf("got %s\nwant %q", got, text)
		}
	}
}

func (p *program) statuses() map[string]result.Status {
	statuses := map[string]result.Status{}
	for _, c := range p.ledger.Report().Cases {
		statuses[c.Name] = c.Status
	}
	return statuses
}
