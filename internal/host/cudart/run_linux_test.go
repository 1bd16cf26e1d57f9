package cudart_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/host"
	"github.com/kspec-go/kspec/internal/host/cudart"
	"github.com/kspec-go/kspec/internal/host/cudart/nvcc"
	"github.com/kspec-go/kspec/internal/testenv"
)

type outcome struct {
	verdict result.Status
	// said has the findings and the reasons of all cases.
	printed, said string
}

func run(t *testing.T, options host.Options, args ...string) outcome {
	t.Helper()
	testenv.Nvcc(t)
	var stdout, stderr, said bytes.Buffer
	options.Memory = 1 << 30
	report := host.Run(t.Context(), host.Command{
		Args: args, Options: options, Clients: []host.Client{cudart.New()}, Stdout: &stdout, Stderr: &stderr,
	})
	for _, c := range report.Cases {
		for _, f := range c.Findings {
			fmt.Fprintf(&said, "%s:%d: %s: %s %q\n", filepath.Base(f.File), f.Line, f.Kind, f.Message, f.Details)
		}
		fmt.Fprintln(&said, c.Reason)
	}
	return outcome{report.Verdict(), stdout.String(), said.String() + stderr.String()}
}

func (o outcome) expect(t *testing.T, verdict result.Status, printed, saidPattern string) {
	t.Helper()
	if o.verdict != verdict || o.printed != printed || !regexp.MustCompile(saidPattern).MatchString(o.said) {
		t.Errorf("got %s, %q and:\n%s\nwant %s, %q and %q", o.verdict, o.printed, o.said, verdict, printed, saidPattern)
	}
}

// build spares each scenario the look at its headers.
func build(t *testing.T, file string, flags ...string) string {
	t.Helper()
	target, _ := nvcc.ParseTarget("")
	dir, _ := filepath.Abs("testdata")
	flags = append(target.Flags(), flags...)
	request := nvcc.Request{File: file, Dir: dir, Temp: t.TempDir(), Flags: flags, Log: io.Discard}
	program, err := nvcc.Build(t.Context(), testenv.Nvcc(t), request)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func readArchive(t *testing.T, name string) *txtar.Archive {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", name))
	if err != nil || len(archive.Files) == 0 {
		t.Fatal("no files:", err)
	}
	return archive
}

func TestErrorsAreThoseOfAGPU(t *testing.T) {
	program := build(t, "errors.cu")
	for _, scenario := range readArchive(t, "errors.txtar").Files {
		t.Run(scenario.Name, func(t *testing.T) {
			got := run(t, host.Options{}, program, scenario.Name)
			if diff := cmp.Diff(string(scenario.Data), got.printed); diff != "" {
				t.Errorf("-GPU +kspec:\n%s\n%s", diff, got.said)
			}
		})
	}
}

// agree compares a program's output with its recording, but for the lines that match a pattern.
func agree(t *testing.T, program, recording, except string) {
	t.Helper()
	want, err := os.ReadFile(recording)
	if err != nil {
		t.Fatal(err)
	}
	got := run(t, host.Options{}, program)
	ignored := regexp.MustCompile(`(?m)^(#|` + except + `).*\n`)
	if diff := cmp.Diff(ignored.ReplaceAllString(string(want), ""), ignored.ReplaceAllString(got.printed, "")); diff != "" {
		t.Errorf("-GPU +kspec:\n%s\n%s", diff, got.said)
	}
}

func TestTheDeviceIsDescribedAsAGPU(t *testing.T) {
	agree(t, "testdata/describe.cu", "recorded.txt", "attribute 16 |property (multiProcessorCount|totalGlobalMem)")
}

func TestProductsAreThoseOfCuBLAS(t *testing.T) {
	agree(t, "testdata/blas.cu", "testdata/blas.txt", ` \*\* On entry`)
}

func TestVerdicts(t *testing.T) {
	program := build(t, "verdicts.cu", "--default-stream", "per-thread")
	for _, test := range []struct {
		scenario      string
		verdict       result.Status
		printed, said string
	}{
		{"threads", result.Pass, "11520\n", ""},
		{"defaultStreams", result.Fail, "", "race: .*launch 1"},
		{"branches", result.Fail, "", "race: .*launch 1"},
		{"arguments", result.Pass, "host\nkernel\n42\n", ""},
		{"hostReadsDevice", result.Fail, "", `verdicts.cu:\d+: out-of-bounds: the host's code accesses`},
		{"hostReadsEarly", result.Fail, "5\n", "race: the host's code accesses"},
		{"ownHandler", result.Pass, "", ""},
		{"noOptIn", result.Fail, "", `verdicts.cu:\d+: bad-launch: .*cudaFuncSetAttribute`},
		{"destroyedStream", result.Fail, "", "bad-call: .*destroyed"},
		{"array", result.Error, "before\n", `verdicts.cu:\d+: not supported: cudaMallocArray`},
		{"hostPointer", result.Fail, "", "argument 1 is 0x.*the host's own memory"},
		{"notCooperative", result.Fail, "", "cudaLaunchCooperativeKernel"},
		{"dependentWaits", result.Pass, "", ""},
		{"dependentWaitsOnce", result.Pass, "", ""},
		{"dependentWaitsTooLate", result.Fail, "", "race: launch 2 reads .*must call cudaGridDependencySynchronize"},
		{"dependentRushes", result.Fail, "", "race: launch 2 reads .*must call cudaGridDependencySynchronize"},
		{"dependentWaitsInGraph", result.Pass, "", ""},
		{"dependentRushesInGraph", result.Fail, "", "race: launch 2 reads .*must call cudaGridDependencySynchronize"},
		{"graphMemory", result.Pass, "128\n", ""},
		{"graphMemoryFreed", result.Fail, "128\n", "out-of-bounds: launch 2 reads .*freed"},
		{"graphFootprint", result.Pass, "128\n0\n", ""},
		{"heap", result.Error, "", "not supported: malloc within a kernel"},
		{"words", result.Pass, "65754\n", ""},
		{"wordsOverrun", result.Fail, "", "out-of-bounds: .*2 bytes past the end"},
		{"product", result.Pass, "", ""},
		{"productOverruns", result.Fail, "", "out-of-bounds: cublasSgemm reads"},
		{"productAddsGarbage", result.Fail, "", "uninitialised"},
	} {
		t.Run(test.scenario, func(t *testing.T) {
			run(t, host.Options{}, program, test.scenario).expect(t, test.verdict, test.printed, test.said)
		})
	}
}

// unpack goes to a folder with the files of separate.txtar.
func unpack(t *testing.T) {
	t.Helper()
	files, err := txtar.FS(readArchive(t, "separate.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", files); err != nil {
		t.Fatal(err)
	}
}

func TestABuildUnderKspecGetsItsFlags(t *testing.T) {
	unpack(t)
	options := host.Options{Includes: []string{"my headers"}, Defines: []string{`TEXT="a, b"`, "TYPE=long long"}}
	const script = "nvcc -rdc=true -gencode arch=compute_80,code=sm_80 main.cu put.cu && ./a.out"
	run(t, options, "sh", "-c", script).expect(t, result.Pass, "put\nmain 112\n", "")
	got := run(t, host.Options{}, "./a.out", "overrun")
	got.expect(t, result.Fail, got.printed, "put.cu:7: out-of-bounds")
	if strings.Contains(got.said, "the process was") {
		t.Error("the command itself is named:", got.said)
	}
	run(t, host.Options{}, "sh", "-c", "./a.out; ./a.out overrun").expect(t, result.Fail, "put\nmain 112\n"+got.printed,
		"out-of-bounds.*the process was ./a.out overrun")
}

func TestProgramsThatCannotBeServedAreToldTheFlags(t *testing.T) {
	unpack(t)
	t.Setenv("KSPEC_CACHE", filepath.Join(testenv.EmptyCache(t), "my cache"))
	// The last line links as CMake does.
	script := strings.Join([]string{
		`(unset NVCC_APPEND_FLAGS NVCC_PREPEND_FLAGS; nvcc -c plain.cu && nvcc plain.o -o static`,
		`nvcc -cudart shared -gencode arch=compute_90,code=sm_90 plain.cu -o binary)`,
		`g++ plain.o -L"$CMAKE_LIBRARY_PATH" -lcudart_static -o linked`,
	}, " && ")
	run(t, host.Options{}, "sh", "-c", script+" && ./linked").expect(t, result.Pass, "", "")
	const flags = "\n.*nvcc -cudart shared .*code=compute_90a"
	run(t, host.Options{}, "./static").expect(t, result.Error, "", "static is linked statically.*"+flags)
	run(t, host.Options{}, "./binary").expect(t, result.Error, "", "binary has no PTX.*"+flags)
}
