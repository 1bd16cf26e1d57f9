package tensormap

import (
	"reflect"
	"strings"
	"testing"
)

func matrix() *Map {
	return &Map{
		Type: BFloat16, Address: 1 << 40, Extents: []uint64{1 << 32, 100}, Strides: []uint64{1 << 33},
		Box: []uint32{64, 256}, ElementStrides: []uint32{1, 8}, Swizzle: Swizzle128, L2Promotion: 2, Fill: NaNFill,
	}
}

func TestAMapSurvivesTheClearingOfBit85(t *testing.T) {
	encoded, err := matrix().Encode()
	if err != nil {
		t.Fatal(err)
	}
	for _, bit := range []byte{0, 1 << (85 % 8)} {
		encoded[85/8] = bit
		if got, err := Decode(&encoded); err != nil || !reflect.DeepEqual(got, matrix()) {
			t.Errorf("decoded %+v, %v", got, err)
		}
	}
}

func TestWhatTheDriverRefusesIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(*Map){
		"the data type is 13":         func(m *Map) { m.Type = 13 },
		"the swizzle is 4":            func(m *Map) { m.Swizzle = 4 },
		"filled with NaN":             func(m *Map) { m.Type = Uint16 },
		"the rank is 0":               func(m *Map) { m.Extents = nil },
		"the rank is 6":               func(m *Map) { m.Extents = make([]uint64, 6) },
		"needs at least 3":            func(m *Map) { m.Interleave = Interleave16 },
		"but the box has 1":           func(m *Map) { m.Box = m.Box[:1] },
		"address must be a multiple":  func(m *Map) { m.Address += 8 },
		"dimension 1 has 0 elements":  func(m *Map) { m.Extents[1] = 0 },
		"has 4294967297 elements":     func(m *Map) { m.Extents[0]++ },
		"dimension 1 is 200 bytes":    func(m *Map) { m.Strides[0] = 200 },
		"is 1099511627776 bytes":      func(m *Map) { m.Strides[0] = 1 << 40 },
		"the box has 257 elements":    func(m *Map) { m.Box[1]++ },
		"element stride 1 is 9":       func(m *Map) { m.ElementStrides[1]++ },
		"has 8 bytes":                 func(m *Map) { m.Box[0] = 4 },
		"more than the swizzle's 64":  func(m *Map) { m.Swizzle = Swizzle64 },
		"needs the swizzle of 32 byt": func(m *Map) { m.Interleave = Interleave32 },
	} {
		m := matrix()
		spoil(m)
		if _, err := m.Encode(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	encoded, _ := matrix().Encode()
	f.Add(encoded[:])
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, data []byte) {
		var encoded [Size]byte
		copy(encoded[:], data)
		m, err := Decode(&encoded)
		if err != nil {
			return
		}
		encoded, _ = m.Encode()
		if again, err := Decode(&encoded); err != nil || !reflect.DeepEqual(again, m) {
			t.Errorf("%+v came back as %+v, %v", m, again, err)
		}
	})
}
