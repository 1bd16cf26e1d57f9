package machine_test

import (
	"context"
	"errors"
	"maps"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/host/machine"
)

func TestEachKernelIsACaseWithEachFaultOnce(t *testing.T) {
	p := newProgram(t)
	x, y := p.zeroed(), p.zeroed()
	for range 5 {
		p.launch(p.Legacy(), "copy", words, x, y)
		p.launch(p.Legacy(), "add", words, x+4, y)
	}
	cases := p.ledger.Report().Cases
	if len(cases) != 2 || cases[0].Status != result.Pass || cases[1].Status != result.Fail || len(cases[1].Findings) != 1 {
		t.Fatalf("got %+v", cases)
	}
	if search := cases[0].Search; search.Tried[0] != "5 launches, of which 3 repeated an earlier one" || len(search.Lines) == 0 {
		t.Errorf("got %+v", search)
	}
}

func TestEachTestIsACase(t *testing.T) {
	p := newProgram(t)
	x, y := p.zeroed(), p.zeroed()
	test := func(name string, offset uint64, refusal error, ending machine.Ending) {
		p.StartCase(name, "test.py", 1)
		for range 3 {
			p.launch(p.Legacy(), "copy", words, x+offset, y)
		}
		if refusal != nil {
			p.Refuse(refusal)
		}
		p.EndCase(ending)
	}
	test("right", 0, nil, machine.Ending{})
	test("faulty", 4, nil, machine.Ending{})
	test("faulty, by a repeat", 4, nil, machine.Ending{})
	test("wrong", 0, nil, machine.Ending{Failure: "differs"})
	test("refused", 0, errors.New("unknown"), machine.Ending{Failure: "unknown"})
	p.StartCase("idle", "test.py", 2)
	p.EndCase(machine.Ending{})
	p.StartCase("crashes", "test.py", 3)
	p.Close()
	want := map[string]result.Status{
		"right": result.Pass, "faulty": result.Fail, "faulty, by a repeat": result.Fail, "wrong": result.Fail,
		"refused": result.Error, "idle": result.Skip, "crashes": result.Fail,
	}
	if got := p.statuses(); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestALaunchThatIsStoppedIsNotJudged(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	p := newProgramIn(ctx, t)
	x := p.zeroed()
	cancel()
	_, err := p.try(p.Legacy(), "add", words, x, x)
	p.Refuse(err)
	if got := p.statuses(); !maps.Equal(got, map[string]result.Status{"add": result.Error}) {
		t.Errorf("got %v", got)
	}
}
