package notebook

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/jupyter/session"
)

type blind struct{}

func (blind) Emit(session.Item)        {}
func (blind) Progress(float64, string) {}
func (blind) Started(int)              {}
func (blind) Ended(*session.Error)     {}

const sample = `{"nbformat": 4, "nbformat_minor": 5, "metadata": {"mine": 12345678901234567890}, "cells": [
	{"cell_type": "markdown", "source": "%no <b>", "attachments": {"kept": 1}},
	{"cell_type": "code", "source": ["%no"], "outputs": ["stale"]},
	{"cell_type": "code", "source": " \n"},
	{"cell_type": "code", "source": "%no", "metadata": {"tags": ["skip-execution"]}},
	{"cell_type": "code", "source": "%no", "metadata": {"tags": ["raises-exception"]}},
	{"cell_type": "code", "source": ["%dev", "ice"]}]}`

func run(ctx context.Context, t *testing.T) (verdicts, saved string) {
	n, err := parse([]byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	s := session.New(front.Settings{Devices: []string{"emu"}, Seed: 1})
	defer s.Close()
	for _, c := range n.Run(ctx, s, "nb", blind{}) {
		verdicts += c.Name + " " + string(c.Status) + "; "
		if c.Status != result.Pass && c.Reason == "" {
			t.Errorf("%s has no reason", c.Name)
		}
	}
	var out bytes.Buffer
	if err := n.Write(&out); err != nil {
		t.Fatal(err)
	}
	return verdicts, out.String()
}

func TestARunGoesOnAfterAnErrorAndLosesNothing(t *testing.T) {
	verdicts, saved := run(t.Context(), t)
	if verdicts != "nb: In[1] error; nb: In[2] skip; " {
		t.Errorf("got %s", verdicts)
	}
	for _, want := range []string{"12345678901234567890", "%no <b>", `"kept"`, `"output_type": "error"`, `"output_type": "execute_result"`, `"execution_count": 3`} {
		if !strings.Contains(saved, want) || strings.Contains(saved, "stale") {
			t.Errorf("want %s, and nothing stale, in %s", want, saved)
		}
	}
}

func TestCellsThatNeverRanAreNotPassedOver(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if verdicts, _ := run(ctx, t); verdicts != "nb: In[1] error; nb: In[2] error; nb: In[3] error; " {
		t.Errorf("got %s", verdicts)
	}
}

func TestWhatIsNoNotebookOfOurs(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "not a notebook",
		sample[:100]:                        "not a notebook",
		`{"nbformat": 3, "worksheets": []}`: "its nbformat is 3",
		`{"nbformat": 4, "cells": [{"source": 1}]}`:                                              "not a notebook",
		`{"nbformat": 4, "metadata": {"kernelspec": {"name": "python3", "language": "python"}}}`: `for the kernel "python3"`,
	} {
		if _, err := parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{sample, "null", `{"nbformat":4,"cells":[null]}`, `{"nbformat":4,"Cells":[{}]}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		n, err := parse(data)
		if err != nil {
			return
		}
		var out bytes.Buffer
		if err := n.Write(&out); err != nil {
			t.Fatal(err)
		}
	})
}
