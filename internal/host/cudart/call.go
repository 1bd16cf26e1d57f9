package cudart

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/host/machine"
)

// call is one call that a program makes.
type call struct {
	*process
	thread *thread
	// symbol is the function's name in the library, which may have suffixes that name lacks.
	symbol, name string
	perThread    bool
	// words has the arguments that are not yet decoded.
	words []uint64
	stack []uint64
	site  machine.Site
}

// The types of arguments that are checked before a handler runs. Handles are too.
type (
	// pointer must not be null.
	pointer uint64
	// ordinal must be that of the one device.
	ordinal int32
	// dim3 fills two words.
	dim3 [3]uint32
)

func (d dim3) extents() device.Dim3 { return device.Dim3{int64(d[0]), int64(d[1]), int64(d[2])} }

func (c *call) run(f function) (uint64, error) {
	if obstacle := c.obstacle(f.need); obstacle != success {
		return 0, obstacle
	}
	if !f.handler.IsValid() {
		return 0, c.unsupported("")
	}
	if err := c.addEdgeData(); err != nil {
		return 0, err
	}
	arguments := []reflect.Value{reflect.ValueOf(c)}
	for i := 1; i < f.handler.Type().NumIn(); i++ {
		argument := reflect.New(f.handler.Type().In(i)).Elem()
		if err := c.decode(argument); err != nil {
			return 0, err
		}
		arguments = append(arguments, argument)
	}
	results := f.handler.Call(arguments)
	err, _ := results[len(results)-1].Interface().(error)
	value, _ := results[0].Interface().(uint64)
	return value, err
}

// unsupported refuses the call, or the way in which it is used, as in " with an array".
func (c *call) unsupported(how string) error {
	refusal := &device.UnsupportedError{What: c.name + how}
	if lines := c.site(); len(lines) > 0 {
		refusal.File, refusal.Line = filepath.Base(lines[0].File), lines[0].Line
	}
	return refusal
}

// fail returns an error as the call's library does.
func (c *call) fail(err error) (uint64, error) {
	if own, isOfBLAS := errors.AsType[blasStatus](err); isOfBLAS {
		return uint64(own), nil
	}
	s, err := statusOf(err)
	switch {
	case strings.HasPrefix(c.name, "cublas"):
		return uint64(blasStatusOf(s)), err
	case strings.HasPrefix(strings.TrimLeft(c.name, "_"), "cuda"):
		c.thread.lastError = s
	}
	return uint64(s), err
}

func (c *call) nextWord() (word uint64) {
	if len(c.words) > 0 {
		word, c.words = c.words[0], c.words[1:]
	}
	return word
}

func (c *call) decode(into reflect.Value) (err error) {
	if into.Kind() == reflect.Struct {
		for _, field := range into.Fields() {
			if err := c.decode(field); err != nil {
				return err
			}
		}
		return nil
	}
	word := c.nextWord()
	switch target := into.Addr().Interface().(type) {
	case *pointer:
		if *target = pointer(word); word == 0 {
			return invalidValue
		}
	case *ordinal:
		if int32(word) != 0 {
			return invalidDevice
		}
	case *dim3:
		*target = dim3{uint32(word), uint32(word >> 32), uint32(c.nextWord())}
	case **stream:
		*target, err = c.findStream(word)
	case **kernel:
		*target, err = c.findKernel(word)
	case **machine.Allocation:
		*target, err = c.findSymbol(word)
	default:
		return c.decodePlain(into, word)
	}
	return err
}

// decodePlain drops the bits of a word that its type lacks, which hold anything.
func (c *call) decodePlain(into reflect.Value, word uint64) error {
	object := reflect.ValueOf(c.handles[word])
	switch {
	case into.CanInt():
		into.SetInt(int64(word))
	case into.CanUint():
		into.SetUint(word)
	case object.IsValid() && object.Type() == into.Type():
		into.Set(object)
	default:
		return c.badHandle(into.Type(), word)
	}
	return nil
}

func (c *call) badHandle(of reflect.Type, handle uint64) error {
	var err error = invalidValue
	switch of {
	case reflect.TypeFor[*stream](), reflect.TypeFor[*event]():
		err = invalidHandle
	case reflect.TypeFor[*blasHandle]():
		err = blasNotInitialized
	}
	if handle == 0 && strings.Contains(c.name, "Destroy") {
		return err // Destructors do that, and lose nothing.
	}
	return c.blame(err, "is given the handle %#x, which was destroyed or never created", handle)
}

// lookUp is decode for a handle that is no argument of its own.
func lookUp[T any](c *call, handle uint64) (object *T, err error) {
	err = c.decodePlain(reflect.ValueOf(&object).Elem(), handle)
	return object, err
}

// destroy is the handler of a function that ends a handle.
func destroy[T any](c *call, handle uint64) error {
	_, err := lookUp[T](c, handle)
	if err == nil {
		delete(c.handles, handle)
	}
	return err
}

// ignore is the handler of a function that changes only speed.
func ignore(*call) error { return nil }

// touch comes before the runtime itself accesses memory, which may be the machine's, as the host's code would.
func (c *call) touch(address uint64) error {
	if address >= machine.ArenaStart && address < machine.ArenaEnd && c.machine.HostFault(address) {
		return c.machine.Settle()
	}
	return nil
}

// load reads a value of a fixed size from the program's memory.
func (c *call) load(address pointer, value any) error {
	data := make([]byte, binary.Size(value))
	if err := c.read(uint64(address), data); err != nil {
		return err
	}
	_, err := binary.Decode(data, binary.LittleEndian, value)
	return err
}

func (c *call) read(address uint64, into []byte) error {
	switch a := c.machine.Find(address); {
	case len(into) == 0:
		return nil
	case address == 0:
		return invalidValue
	case a != nil && (a.Kind == machine.Pinned || a.Kind == machine.Managed):
		// Its pages may be closed to the program just now.
		return c.machine.Peek(address, into)
	}
	if err := c.touch(address); err != nil {
		return err
	}
	return c.host.Read(address, into)
}

// loadList reads count values.
func loadList[T any](c *call, address, count uint64) ([]T, error) {
	const most = 1 << 24
	if count > most {
		return nil, invalidValue
	}
	list := make([]T, count)
	return list, c.load(pointer(address), list)
}

// loadText reads up to a zero, and never across the end of a page that has one.
func (c *call) loadText(address uint64) (string, error) {
	const page, most = 4096, 1 << 20
	var text []byte
	for len(text) < most {
		piece := make([]byte, page-address%page)
		if err := c.read(address, piece); err != nil {
			return "", err
		}
		before, _, ended := bytes.Cut(piece, []byte{0})
		if text = append(text, before...); ended {
			return string(text), nil
		}
		address += uint64(len(piece))
	}
	return "", fmt.Errorf("%s is given a name of over %d bytes", c.name, most)
}

// store writes a value of a fixed size to the program's memory. It leaves out a result that is not wanted.
func store[P pointer | uint64](c *call, address P, value any) error {
	data, err := binary.Append(nil, binary.LittleEndian, value)
	if err != nil || address == 0 {
		return err
	}
	if err := c.touch(uint64(address)); err != nil {
		return err
	}
	if a := c.machine.Find(uint64(address)); a != nil && (a.Kind == machine.Pinned || a.Kind == machine.Managed) {
		return c.machine.Write(uint64(address), data)
	}
	return c.host.Write(uint64(address), data)
}
