package result_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
)

func TestTheFieldsThatScriptsRelyOn(t *testing.T) {
	data, err := json.Marshal(result.Report{Seed: 1, Cases: []result.Case{
		{Name: "a", Device: "emu", Status: result.Pass},
		{Name: "b", Device: "cuda:0", Status: result.Fail, Findings: []result.Finding{{Kind: result.Race, File: "k.cu", Line: 3, Message: "m"}}},
	}})
	want := `{"schema":1,"seed":1,"cases":[{"name":"a","device":"emu","status":"pass","findings":[]},` +
		`{"name":"b","device":"cuda:0","status":"fail","findings":[{"kind":"race","file":"k.cu","line":3,"message":"m"}]}]}`
	if err != nil || string(data) != want {
		t.Fatalf("got %s, %v", data, err)
	}
}

func TestEveryNumberSurvives(t *testing.T) {
	for _, x := range []float64{0, -1.5, 5e-324, math.MaxFloat64, math.NaN(), math.Inf(1), math.Inf(-1)} {
		data, err := json.Marshal(result.Report{Seconds: result.Number(x)})
		if err != nil {
			t.Fatal(err)
		}
		var back result.Report
		if err := json.Unmarshal(data, &back); err != nil || fmt.Sprint(float64(back.Seconds)) != fmt.Sprint(x) {
			t.Errorf("%v came back from %s as %v, %v", x, data, back.Seconds, err)
		}
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"cases":[]}`:                            `"schema" is missing`,
		`{"schema":2,"cases":{}}`:                 "update it",
		`{"schema":1,"cases":[{"status":"won"}]}`: "unknown status",
		`{"schema":1,"seconds":"soon"}`:           "not a number",
		`{"schema":1,"cases":[`:                   "unexpected end",
	} {
		if err := json.Unmarshal([]byte(text), new(result.Report)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", text, err)
		}
	}
	if err := json.Unmarshal([]byte(`{"schema":1,"later":true}`), new(result.Report)); err != nil {
		t.Errorf("a later field gave %v", err)
	}
}

func TestVerdict(t *testing.T) {
	for statuses, want := range map[string]result.Status{
		"pass skip": result.Pass, "pass error": result.Error, "error fail pass": result.Fail, "skip": result.Error, "": result.Error,
	} {
		var report result.Report
		for status := range strings.FieldsSeq(statuses) {
			report.Cases = append(report.Cases, result.Case{Status: result.Status(status)})
		}
		if got := report.Verdict(); got != want {
			t.Errorf("%q gave %s", statuses, got)
		}
	}
}
