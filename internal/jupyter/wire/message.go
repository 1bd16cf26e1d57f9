// Package wire is Jupyter's message format, and the file that tells a kernel where to listen.
package wire

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"time"
)

// Version is that of the messaging protocol.
const Version = "5.3"

var delimiter = []byte("<IDS|MSG>")

// Header identifies a message.
type Header struct {
	ID       string `json:"msg_id"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Type     string `json:"msg_type"`
	Version  string `json:"version"`
}

// Message has its parts as they were sent, so that a reply can return a header with fields that we do not know.
type Message struct {
	// Route is the frames before the delimiter: the identities of a request, or the topic of a broadcast.
	Route                             [][]byte
	Header, Parent, Metadata, Content json.RawMessage
	// Type is the header's.
	Type string
}

// Signer makes, signs and verifies the messages of one session.
type Signer struct {
	key     []byte
	session string
}

// NewSigner starts a session. An empty key turns signing off, as the protocol says.
func NewSigner(key string) *Signer { return &Signer{key: []byte(key), session: rand.Text()} }

// New makes a message in answer to parent, which may be nil. The content must be a value that JSON can hold.
func (s *Signer) New(kind string, parent *Message, content any) *Message {
	header := Header{
		ID: rand.Text(), Session: s.session, Username: "kspec", Type: kind, Version: Version,
		Date: time.Now().UTC().Format("2006-01-02T15:04:05.000000Z"),
	}
	m := &Message{Type: kind, Header: marshal(header), Parent: []byte("{}"), Metadata: []byte("{}"), Content: marshal(content)}
	if parent != nil {
		m.Route, m.Parent = parent.Route, parent.Header
	}
	return m
}

func marshal(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// Encode returns the frames of a message.
func (s *Signer) Encode(m *Message) [][]byte {
	parts := [][]byte{m.Header, m.Parent, m.Metadata, m.Content}
	return slices.Concat(m.Route, [][]byte{delimiter, s.sign(parts)}, parts)
}

// Decode verifies a message before it reads any of it.
func (s *Signer) Decode(frames [][]byte) (*Message, error) {
	at := slices.IndexFunc(frames, func(frame []byte) bool { return bytes.Equal(frame, delimiter) })
	if at < 0 || len(frames) < at+6 {
		return nil, errors.New("it has too few parts")
	}
	signature, parts := frames[at+1], frames[at+2:at+6]
	if len(s.key) > 0 && !hmac.Equal(signature, s.sign(parts)) {
		return nil, errors.New("its signature is wrong")
	}
	var header Header
	if err := json.Unmarshal(parts[0], &header); err != nil {
		return nil, err
	}
	return &Message{Route: frames[:at], Header: parts[0], Parent: parts[1], Metadata: parts[2], Content: parts[3], Type: header.Type}, nil
}

func (s *Signer) sign(parts [][]byte) []byte {
	if len(s.key) == 0 {
		return nil
	}
	mac := hmac.New(sha256.New, s.key)
	for _, part := range parts {
		mac.Write(part)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}
