package wire

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTheSignatureIsHMACSHA256OfTheFourParts(t *testing.T) {
	// Test case 2 of RFC 4231, cut in four.
	got := NewSigner("Jefe").sign([][]byte{[]byte("what do "), []byte("ya want "), []byte("for "), []byte("nothing?")})
	if string(got) != "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843" {
		t.Errorf("got %s", got)
	}
}

func TestAnyChangedPartIsRefused(t *testing.T) {
	signer := NewSigner("key")
	sent := signer.New("execute_request", &Message{Route: [][]byte{[]byte("a"), []byte("b")}, Header: []byte("{}")}, map[string]int{"n": 1})
	frames := signer.Encode(sent)
	if got, err := signer.Decode(frames); err != nil || got.Type != sent.Type || len(got.Route) != 2 {
		t.Fatalf("got %+v, %v", got, err)
	}
	for i := 2; i < len(frames); i++ {
		changed := slices.Clone(frames)
		changed[i] = append(slices.Clone(frames[i]), ' ')
		if _, err := signer.Decode(changed); err == nil {
			t.Errorf("a change to frame %d was accepted", i)
		}
	}
	for _, key := range []string{"", "other"} {
		if _, err := signer.Decode(NewSigner(key).Encode(sent)); err == nil {
			t.Errorf("the key %q was accepted", key)
		}
	}
}

func TestConnectionFiles(t *testing.T) {
	const ports = `"shell_port":1,"control_port":2,"iopub_port":3,"stdin_port":4,"hb_port":5`
	for text, want := range map[string]string{
		`{` + ports + `}`:                                         "tcp://127.0.0.1:1",
		`{` + ports + `,"ip":"::1"}`:                              "tcp://[::1]:1",
		`{` + ports + `,"ip":"k","transport":"ipc"}`:              "ipc://k-1",
		`{` + ports + `,"key":"k","signature_scheme":"hmac-md5"}`: "only hmac-sha256",
		`{` + ports + `,"transport":"udp"}`:                       "only tcp and ipc",
		`{"shell_port":1}`:                                        "lacks a port",
		`{`:                                                       "not a connection file",
	} {
		path := filepath.Join(t.TempDir(), "c.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := ReadConnection(path)
		got := c.Endpoint(c.Shell)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("id\n<IDS|MSG>\n\n{\"msg_type\":\"a\"}\n{}\n{}\n{}"))
	f.Add([]byte("<IDS|MSG>\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		signer := NewSigner("")
		if message, err := signer.Decode(bytes.Split(data, []byte("\n"))); err == nil {
			if again, err := signer.Decode(signer.Encode(message)); err != nil || again.Type != message.Type {
				t.Errorf("got %+v, %v", again, err)
			}
		}
	})
}
