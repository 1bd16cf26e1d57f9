package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyGPUSkipsAreAllowed(t *testing.T) {
	event := func(test, action, output string) string {
		return fmt.Sprintf(`{"Package":"p","Test":%q,"Action":"output","Output":%q}`+"\n"+`{"Package":"p","Test":%[1]q,"Action":%[3]q}`, test, output, action)
	}
	const passing = `{"name":"s","status":"pass"}`
	for _, test := range []struct {
		events, spec, want string
		ok                 bool
	}{
		{event("T", "pass", ""), passing, "2 passed, 0 failed, 0 skipped", true},
		{event("", "skip", "no test files"), passing, "1 passed, 0 failed, 0 skipped", true},
		{event("T", "skip", "    a_test.go:7: needs a GPU: none\n"), `{"status":"skip","reason":"needs a GPU"}`, "2 skipped for want of a GPU", true},
		{event("T", "skip", "    a_test.go:7: needs NVRTC, and needs a GPU\n"), passing, "must not skip: p T", false},
		{event("T", "pass", ""), `{"name":"s","status":"skip","reason":"pending"}`, "must not skip: s", false},
		{event("T", "pass", ""), `{"status":"error"}`, "1 passed, 1 failed", false},
		{event("T", "fail", "it broke\n"), passing, "it broke", false},
		{event("", "fail", "build failed\n"), passing, "build failed", false},
	} {
		path := filepath.Join(t.TempDir(), "results.json")
		if err := os.WriteFile(path, []byte(`{"schema":1,"cases":[`+test.spec+`]}`), 0o600); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		if err := run(strings.NewReader(test.events), path, &out); (err == nil) != test.ok || !strings.Contains(out.String(), test.want) {
			t.Errorf("want %q and ok=%v, got %v after\n%s", test.want, test.ok, err, &out)
		}
	}
}
