package wire_test

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kspec-go/kspec/internal/host/wire"
)

// sample is spelt out, since clients in other languages hold to these bytes.
const sample = "\x02\x00\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00" + "ok" + "\x07\x01\x00\x00\x00\x00\x00\x00" +
	"\x03\x00\x00\x00\x00\x00\x00\x00abc" + "\x00\x00\x00\x00\x00\x00\x00\x00"

func read(text string) (wire.Message, error) { return wire.Read(bytes.NewBufferString(text)) }

func TestTheFormatIsAsDocumented(t *testing.T) {
	got, err := read(sample)
	want := wire.Message{Name: "ok", Words: []uint64{263}, Blobs: [][]byte{[]byte("abc"), {}}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if got.Word(1) != 0 || got.Text(2) != "" {
		t.Error("what is absent is not zero")
	}
}

func TestOnlyAnEndBetweenMessagesIsClean(t *testing.T) {
	for length := range len(sample) {
		want := io.ErrUnexpectedEOF
		if length == 0 {
			want = io.EOF
		}
		if _, err := read(sample[:length]); !errors.Is(err, want) {
			t.Errorf("after %d bytes: %v", length, err)
		}
	}
}

func TestWhatIsPastTheLimitsIsRefused(t *testing.T) {
	for _, text := range []string{"some other protocol", sample[:22] + "\x00\x00\x00\x00\x00\x00\x00\x01"} {
		if _, err := read(text); !errors.Is(err, wire.ErrMalformed) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestALargeBlobArrivesWhole(t *testing.T) {
	var channel bytes.Buffer
	blob := bytes.Repeat([]byte("0123456"), 1<<21)
	if err := wire.Write(&channel, wire.Message{Blobs: [][]byte{blob}}); err != nil {
		t.Fatal(err)
	}
	if got, err := wire.Read(&channel); err != nil || !bytes.Equal(got.Blob(0), blob) {
		t.Error("it differs:", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte(sample[:22] + "\x00\x00\x00\x00\x01\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		rest := bytes.NewReader(data)
		m, err := wire.Read(rest)
		if err != nil {
			return
		}
		var again bytes.Buffer
		if err := wire.Write(&again, m); err != nil || !bytes.Equal(again.Bytes(), data[:len(data)-rest.Len()]) {
			t.Errorf("%+v is written as %q: %v", m, again.Bytes(), err)
		}
	})
}
