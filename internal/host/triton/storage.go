package triton

import (
	"encoding/binary"
	"fmt"

	"github.com/kspec-go/kspec/internal/host/machine"
	"github.com/kspec-go/kspec/internal/host/wire"
	"github.com/kspec-go/kspec/internal/ptx"
)

type allocation struct {
	Size int64
	Site ptx.Position
}

func (s *session) allocate(request allocation, _ wire.Message) (answer, error) {
	s.at(request.Site)
	a, err := s.machine.Alloc(machine.Device, request.Size)
	if err != nil {
		return answer{}, fmt.Errorf("a tensor of %d bytes does not fit in --memory: %w", request.Size, err)
	}
	return answer{fields: object{"handle": a.Address}}, nil
}

func (s *session) free(request struct{ Addresses []uint64 }, _ wire.Message) (answer, error) {
	// Python's collector freed them, at no line that anyone would know.
	s.machine.At(nil)
	for _, address := range request.Addresses {
		delete(s.names, address)
		if err := s.machine.Free(address); err != nil {
			return answer{}, err
		}
	}
	return answer{}, nil
}

type storage struct{ Address uint64 }

// A mask of undefined bytes travels as runs. Each is two words: the number of a cause, or 0, and a count of bytes.
const runBytes = 16

// store takes a storage's bytes and its mask.
func (s *session) store(request storage, message wire.Message) (answer, error) {
	if err := s.machine.Write(request.Address, message.Blob(1)); err != nil {
		return answer{}, err
	}
	s.stored[request.Address] = true
	at := request.Address
	for runs := message.Blob(2); len(runs) >= runBytes; runs = runs[runBytes:] {
		number, size := binary.LittleEndian.Uint64(runs), binary.LittleEndian.Uint64(runs[8:])
		if number != defined {
			if err := s.machine.Undefine(at, int64(size), s.causes.numbered(number).origin); err != nil {
				return answer{}, err
			}
		}
		at += size
	}
	return answer{}, nil
}

// fetch answers with a storage's bytes and its mask, which is empty if all are defined.
func (s *session) fetch(request storage, _ wire.Message) (answer, error) {
	a := s.machine.Find(request.Address)
	if a == nil {
		return answer{}, fmt.Errorf("there is no storage at %#x", request.Address)
	}
	data := make([]byte, a.Size)
	if err := s.machine.Peek(a.Address, data); err != nil {
		return answer{}, err
	}
	undefined, err := s.machine.UndefinedRuns(a.Address, a.Size)
	var runs []byte
	var end int64
	for _, run := range undefined {
		runs = appendRun(runs, defined, run.Offset-end)
		runs = appendRun(runs, s.causes.number(run.Cause, s.names[a.Address]), run.Size)
		end = run.Offset + run.Size
	}
	if runs != nil {
		runs = appendRun(runs, defined, a.Size-end)
	}
	return answer{blobs: blobs{data, runs}}, err
}

func appendRun(runs []byte, cause uint64, size int64) []byte {
	if size == 0 {
		return runs
	}
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(runs, cause), uint64(size))
}
