package emu_test

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/ptx"
	"github.com/kspec-go/kspec/internal/testenv"
)

// variant is one kernel of testdata with one value of FAULT; see common.cuh.
type variant struct {
	name   string
	run    map[string]string
	kind   result.Kind
	warns  bool
	line   int
	module *ptx.Module
	entry  *ptx.Function
}

const clean result.Kind = "clean"

var (
	kernelLine = regexp.MustCompile(`^KERNEL\((\w+)\)`)
	setting    = regexp.MustCompile(`(\w+)=(\w+)`)
	faultMark  = regexp.MustCompile(`fault (\d+): ([a-z-]+)( warns)?`)
)

func readVariants(source string) (variants []variant) {
	var kernel string
	var run map[string]string
	for i, line := range strings.Split(source, "\n") {
		if strings.HasPrefix(line, "// run:") {
			run = map[string]string{}
			for _, m := range setting.FindAllStringSubmatch(line, -1) {
				run[m[1]] = m[2]
			}
		}
		if m := kernelLine.FindStringSubmatch(line); m != nil {
			kernel = m[1]
			variants = append(variants, variant{name: kernel + "<0>", run: run, kind: clean})
		}
		for _, m := range faultMark.FindAllStringSubmatch(line, -1) {
			name, kind := kernel+"<"+m[1]+">", result.Kind(m[2])
			variants = append(variants, variant{name: name, run: run, kind: kind, warns: m[3] != "", line: i + 1})
		}
	}
	return variants
}

// eachVariant compiles testdata, and runs test on each variant as a subtest.
func eachVariant(t *testing.T, test func(*testing.T, variant)) {
	compiler := testenv.Compiler(t)
	files, _ := filepath.Glob("testdata/*.cu")
	if len(files) == 0 {
		t.Fatal("testdata has no kernels")
	}
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		variants, request := readVariants(string(source)), compile.Request{Name: file, Source: string(source), Arch: 90, ArchSuffix: "a"}
		for _, v := range variants {
			request.Kernels = append(request.Kernels, v.name)
		}
		output, err := compiler.Compile(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		module := parse(t, output.PTX)
		for _, v := range variants {
			v.module, v.entry = module, module.Function(output.Entries[slices.Index(request.Kernels, v.name)])
			t.Run(v.name, func(t *testing.T) { test(t, v) })
		}
	}
}

func parse(t testing.TB, text string) *ptx.Module {
	t.Helper()
	module, err := ptx.Parse("test.ptx", text)
	if err != nil {
		t.Fatal(err)
	}
	return module
}

func (v variant) number(key string) int64 {
	n, _ := strconv.ParseInt(v.run[key], 10, 64)
	return n
}

func floatBuffer(name string, role device.Role, values []float32) *device.Buffer {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return &device.Buffer{Name: name, Role: role, Data: data, View: device.View{ItemSize: 4, Shape: []int64{int64(len(values))}, Strides: []int64{1}}}
}

func floatsOf(data []byte) []float32 {
	values := make([]float32, len(data)/4)
	_, _ = binary.Decode(data, binary.LittleEndian, values)
	return values
}

func pointerTo(buffer int) device.Arg {
	return device.Arg{Bytes: make([]byte, 8), Pointers: []device.Pointer{{Buffer: buffer}}}
}

func int32Arg(n int64) device.Arg {
	return device.Arg{Bytes: binary.LittleEndian.AppendUint32(nil, uint32(n))}
}

// launch returns the variant's launch, whose second buffer must end up as want.
func (v variant) launch() (l *device.Launch, want []float32) {
	n := cmp.Or(v.number("n"), v.number("grid")*v.number("block"))
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(i*37%101 - 40)
	}
	want = expected(v.run["y"], x)
	l = &device.Launch{
		Module: v.module, Entry: v.entry, Grid: device.Dim3{v.number("grid"), 1, 1}, Block: device.Dim3{v.number("block"), 1, 1},
		Shared: v.number("shared"), Cooperative: v.number("cooperative") != 0,
		Args: []device.Arg{pointerTo(0), pointerTo(1), pointerTo(2), int32Arg(n)},
		Buffers: []*device.Buffer{
			floatBuffer("x", device.Input, x), floatBuffer("y", device.Output, make([]float32, len(want))),
			floatBuffer("s", device.Scratch, make([]float32, n+64)),
		},
	}
	if size := v.number("cluster"); size != 0 {
		l.Cluster = device.Dim3{size, 1, 1}
	}
	return l, want
}

func expected(operation string, x []float32) []float32 {
	y := slices.Clone(x)
	switch operation {
	case "reverse":
		slices.Reverse(y)
	case "transpose":
		for i := range y {
			y[i] = x[i&^1023|i%32*32|i/32%32]
		}
	case "scan", "sum":
		for i := 1; i < len(y); i++ {
			y[i] += y[i-1]
		}
		if operation == "sum" {
			return y[len(y)-1:]
		}
	}
	return y
}

func run(t testing.TB, dev device.Device, l *device.Launch) *device.Outcome {
	t.Helper()
	outcome, err := dev.Run(t.Context(), l)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

// pointsAt reports whether a finding is at a line, or names it as that of the other access.
func pointsAt(f result.Finding, line int) bool {
	return f.Line == line || regexp.MustCompile(fmt.Sprintf(`\.cu:%d\b`, line)).MatchString(strings.Join(f.Details, "\n"))
}
