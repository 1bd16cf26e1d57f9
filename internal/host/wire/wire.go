// Package wire is the format in which a program and `kspec run` talk.
//
// A message is three 32-bit counts, of its name's bytes, its words and its blobs. Then come the name, the words of 64
// bits, and each blob as a 64-bit length and its bytes. All numbers are little-endian.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// The limits of a message.
const (
	maxName      = 256
	maxWords     = 4096
	maxBlobs     = 4096
	maxBlobBytes = 16 << 30
)

// Message is a request, an answer, or what kspec asks of a program in between.
type Message struct {
	Name  string
	Words []uint64
	Blobs [][]byte
}

// Word returns a word, or 0 if the message has too few.
func (m Message) Word(index int) uint64 {
	if index >= len(m.Words) {
		return 0
	}
	return m.Words[index]
}

// Blob returns a blob, or nil if the message has too few.
func (m Message) Blob(index int) []byte {
	if index >= len(m.Blobs) {
		return nil
	}
	return m.Blobs[index]
}

// Text is Blob as a string.
func (m Message) Text(index int) string { return string(m.Blob(index)) }

// Write sends a message. It makes several writes, so w should have a buffer.
func Write(w io.Writer, m Message) error {
	var head []byte
	for _, count := range []int{len(m.Name), len(m.Words), len(m.Blobs)} {
		head = binary.LittleEndian.AppendUint32(head, uint32(count))
	}
	head = append(head, m.Name...)
	for _, word := range m.Words {
		head = binary.LittleEndian.AppendUint64(head, word)
	}
	parts := [][]byte{head}
	for _, blob := range m.Blobs {
		parts = append(parts, binary.LittleEndian.AppendUint64(nil, uint64(len(blob))), blob)
	}
	for _, part := range parts {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// ErrMalformed is for a message past the limits, which no client of kspec's sends.
var ErrMalformed = errors.New("the message is malformed")

// Read receives a message. Its error is io.EOF only if none had begun.
func Read(r io.Reader) (Message, error) {
	var counts [3]uint32
	if err := binary.Read(r, binary.LittleEndian, counts[:]); err != nil {
		return Message{}, err
	}
	nameLength, words, blobs := int(counts[0]), int(counts[1]), int(counts[2])
	if counts[0] > maxName || counts[1] > maxWords || counts[2] > maxBlobs {
		return Message{}, fmt.Errorf("%w: its name has %d bytes, and it has %d words and %d blobs",
			ErrMalformed, nameLength, words, blobs)
	}
	head, err := readBytes(r, uint64(nameLength+8*words))
	if err != nil {
		return Message{}, err
	}
	m := Message{Name: string(head[:nameLength])}
	for word := range slices.Chunk(head[nameLength:], 8) {
		m.Words = append(m.Words, binary.LittleEndian.Uint64(word))
	}
	for range blobs {
		blob, err := readBlob(r)
		if err != nil {
			return Message{}, err
		}
		m.Blobs = append(m.Blobs, blob)
	}
	return m, nil
}

func readBlob(r io.Reader) ([]byte, error) {
	length, err := readBytes(r, 8)
	if err != nil {
		return nil, err
	}
	size := binary.LittleEndian.Uint64(length)
	if size > maxBlobBytes {
		return nil, fmt.Errorf("%w: it has a blob of %d bytes", ErrMalformed, size)
	}
	return readBytes(r, size)
}

// readBytes takes room as the bytes arrive, so that a wrong length costs little.
func readBytes(r io.Reader, size uint64) ([]byte, error) {
	const firstStep, growth = 1 << 20, 8
	data := []byte{}
	for have := uint64(0); have < size; have = uint64(len(data)) {
		step := min(size-have, max(firstStep, growth*have))
		data = slices.Grow(data, int(step))[:have+step]
		if _, err := io.ReadFull(r, data[have:]); errors.Is(err, io.EOF) {
			return nil, io.ErrUnexpectedEOF
		} else if err != nil {
			return nil, err
		}
	}
	return data, nil
}
