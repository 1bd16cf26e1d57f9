package compile

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// The values of nvrtcResult that blame the request.
const (
	invalidOption    = 5
	compilationError = 6
)

type nvrtc struct {
	major, minor int32

	version          func(major, minor *int32) int32
	errorString      func(status int32) string
	create           func(program *uintptr, source, name string, count int32, headers, names **byte) int32
	destroy          func(program *uintptr) int32
	addName          func(program uintptr, name string) int32
	run              func(program uintptr, count int32, options **byte) int32
	loweredName      func(program uintptr, name string, lowered **byte) int32
	ptxSize, logSize func(program uintptr, size *uintptr) int32
	ptx, log         func(program uintptr, text *byte) int32
}

func loadNVRTC(path string) (*nvrtc, error) {
	handle, err := purego.Dlopen(path, purego.RTLD_LAZY|purego.RTLD_LOCAL)
	if err != nil {
		return nil, fmt.Errorf("loading NVRTC: %w", err)
	}
	n := &nvrtc{}
	for name, function := range map[string]any{
		"nvrtcVersion": &n.version, "nvrtcGetErrorString": &n.errorString,
		"nvrtcCreateProgram": &n.create, "nvrtcDestroyProgram": &n.destroy, "nvrtcCompileProgram": &n.run,
		"nvrtcAddNameExpression": &n.addName, "nvrtcGetLoweredName": &n.loweredName,
		"nvrtcGetPTXSize": &n.ptxSize, "nvrtcGetPTX": &n.ptx,
		"nvrtcGetProgramLogSize": &n.logSize, "nvrtcGetProgramLog": &n.log,
	} {
		address, err := purego.Dlsym(handle, name)
		if err != nil {
			return nil, fmt.Errorf("loading NVRTC: %w", err)
		}
		purego.RegisterFunc(function, address)
	}
	if err := n.check(n.version(&n.major, &n.minor)); err != nil {
		return nil, err
	}
	// NVRTC opens its built-ins by name alone, which fails off the loader's path unless they are loaded already.
	// If they are not beside it, its log says so.
	builtins := fmt.Sprintf("libnvrtc-builtins.so.%d.%d", n.major, n.minor)
	_, _ = purego.Dlopen(filepath.Join(filepath.Dir(path), builtins), purego.RTLD_LAZY|purego.RTLD_LOCAL)
	return n, nil
}

func (n *nvrtc) compile(work job) (product, error) {
	if work.Folder != "" {
		if err := os.Chdir(work.Folder); err != nil {
			return product{}, err
		}
	}
	if n.major*10+n.minor >= 129 {
		work.Options = append(work.Options, "--no-cache") // NVRTC's own cache starts the driver, which is slow.
	}
	var pins runtime.Pinner
	defer pins.Unpin()
	var names, texts []string
	for name, text := range work.Headers {
		names, texts = append(names, name), append(texts, text)
	}
	var program uintptr
	if err := n.check(n.create(&program, work.Source, mainName, int32(len(names)), cStrings(&pins, texts), cStrings(&pins, names))); err != nil {
		return product{}, err
	}
	defer n.destroy(&program)
	for _, name := range work.Names {
		if err := n.check(n.addName(program, name)); err != nil {
			return product{}, err
		}
	}
	status := n.run(program, int32(len(work.Options)), cStrings(&pins, work.Options))
	log, err := n.text(program, n.logSize, n.log)
	if err != nil || status == compilationError || status == invalidOption {
		return product{Log: log}, err
	}
	if err := n.check(status); err != nil {
		return product{}, fmt.Errorf("%w\n%s", err, log)
	}
	return n.collect(program, work.Names, log)
}

func (n *nvrtc) collect(program uintptr, names []string, log string) (product, error) {
	ptx, err := n.text(program, n.ptxSize, n.ptx)
	if err != nil {
		return product{}, err
	}
	made := product{OK: true, PTX: ptx, Log: log, Version: fmt.Sprintf("%d.%d", n.major, n.minor)}
	for _, name := range names {
		var lowered *byte
		if err := n.check(n.loweredName(program, name, &lowered)); err != nil {
			return product{}, fmt.Errorf("%s: %w", name, err)
		}
		made.Lowered = append(made.Lowered, unix.BytePtrToString(lowered))
	}
	return made, nil
}

func (n *nvrtc) text(program uintptr, measure func(uintptr, *uintptr) int32, read func(uintptr, *byte) int32) (string, error) {
	var size uintptr
	if err := n.check(measure(program, &size)); err != nil {
		return "", err
	}
	text := make([]byte, size+1)
	err := n.check(read(program, &text[0]))
	return strings.TrimRight(string(text), "\x00"), err
}

func (n *nvrtc) check(status int32) error {
	if status != 0 {
		return fmt.Errorf("NVRTC failed: %s", n.errorString(status))
	}
	return nil
}

func cStrings(pins *runtime.Pinner, texts []string) **byte {
	array := make([]*byte, len(texts)+1)
	for i, text := range texts {
		array[i] = &append([]byte(text), 0)[0]
		pins.Pin(array[i])
	}
	pins.Pin(&array[0])
	return &array[0]
}
