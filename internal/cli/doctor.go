package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sys/cpu"

	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/compile/toolkit"
	"github.com/kspec-go/kspec/internal/cuda"
	"github.com/kspec-go/kspec/internal/disk"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/plain"
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Show what this machine has and lacks, with remedies",
		Long: `Doctor looks at the toolkit, nvcc, the driver, the GPUs, the worker, the cache,
the processor and kspec's variables. It exits 2 if it finds a problem. Having no
GPU is none, unless KSPEC_DEVICE asks for one.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              doctor,
	}
}

// The health of a part.
const (
	healthy = "ok"
	limited = "note"
	broken  = "PROBLEM"
)

// diagnosis is the state of one part of the machine.
type diagnosis struct{ health, part, state, remedy string }

func doctor(cmd *cobra.Command, _ []string) error {
	kit, nvrtc := examineToolkit()
	gpus := examineGPUs(cmd.Context(), nvrtc)
	diagnoses := slices.Concat([]diagnosis{kit, examineNvcc()}, gpus,
		[]diagnosis{examineWorker(), examineCache(), examineProcessor(), examineSettings()})
	var out strings.Builder
	var problem error
	fmt.Fprintln(&out, "kspec", version())
	for _, d := range diagnoses {
		fmt.Fprintf(&out, "%-8s %-10s %s\n", d.health, d.part, d.state)
		if d.remedy != "" {
			fmt.Fprintf(&out, "%19s %s\n", "", d.remedy)
		}
		if d.health == broken {
			problem = errUnjudged
		}
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), plain.Text(out.String()))
	return errors.Join(problem, err)
}

// examineToolkit also returns NVRTC's version, or "".
func examineToolkit() (diagnosis, string) {
	compiler, err := compile.Find()
	if err != nil {
		health := broken
		if runtime.GOOS != "linux" {
			health = limited
		}
		state, remedy, _ := strings.Cut(err.Error(), "; ")
		return diagnosis{health, "toolkit", state, remedy}, ""
	}
	nvrtc, err := compiler.Version()
	if err != nil {
		return diagnosis{broken, "toolkit", err.Error(), "install another with `kspec setup --cuda 13.0`, or name one with KSPEC_CUDA"}, ""
	}
	return diagnosis{healthy, "toolkit", fmt.Sprintf("NVRTC %s in %s", nvrtc, compiler.Root()), ""}, nvrtc
}

func examineNvcc() diagnosis {
	kit, err := toolkit.Find()
	if err != nil {
		return diagnosis{limited, "nvcc", "not found; only `kspec run` needs it", ""}
	}
	if err := kit.CheckPrograms(); err != nil {
		state, remedy, _ := strings.Cut(err.Error(), "; ")
		return diagnosis{limited, "nvcc", state + "; only `kspec run` needs it", remedy}
	}
	path, _ := kit.Tool("nvcc")
	return diagnosis{healthy, "nvcc", path, ""}
}

func examineGPUs(ctx context.Context, nvrtc string) []diagnosis {
	count, err := cuda.Count()
	if err != nil {
		return []diagnosis{{limited, "driver", err.Error(), "kernels run on the emulator; a GPU needs NVIDIA's driver, and in a container --gpus all"}}
	}
	var diagnoses []diagnosis
	var driver string
	for ordinal := range count {
		name := fmt.Sprint("cuda:", ordinal)
		gpu, err := cuda.Open(ctx, ordinal)
		if err != nil {
			diagnoses = append(diagnoses, diagnosis{broken, name, err.Error(), "--device emu does without it"})
			continue
		}
		info := gpu.Info()
		gpu.Close()
		driver = info.Driver
		diagnoses = append(diagnoses, diagnosis{healthy, name, fmt.Sprintf("%s, sm_%d, %d SMs, %d GiB", info.Model, info.Arch, info.SMs, info.Memory>>30), ""})
	}
	if driver == "" {
		return diagnoses
	}
	return slices.Insert(diagnoses, 0, examineDriver(driver, nvrtc))
}

func examineDriver(driver, nvrtc string) diagnosis {
	if slices.Compare(versionNumbers(driver), versionNumbers(nvrtc)) < 0 {
		return diagnosis{broken, "driver", fmt.Sprintf("CUDA %s, which refuses the PTX of NVRTC %s", driver, nvrtc),
			fmt.Sprintf("update the driver, or run `kspec setup --cuda %s`", driver)}
	}
	return diagnosis{healthy, "driver", "CUDA " + driver, ""}
}

// versionNumbers is zeros for text that is no version.
func versionNumbers(text string) []int {
	var major, minor int
	_, _ = fmt.Sscanf(text, "%d.%d", &major, &minor)
	return []int{major, minor}
}

func examineWorker() diagnosis {
	path := cuda.FindWorker()
	if path == "" {
		return diagnosis{limited, "worker", "not built; only a GPU needs it", "it is built on first use, with Go and a C compiler; or name one with KSPEC_WORKER"}
	}
	if _, err := exec.LookPath(path); err != nil {
		return diagnosis{broken, "worker", err.Error(), "set KSPEC_WORKER to the program that `make worker` builds, or unset it"}
	}
	return diagnosis{healthy, "worker", path, ""}
}

func examineCache() diagnosis {
	probe, err := disk.CachePath(fmt.Sprint(".probe-", os.Getpid()))
	if err == nil {
		err = disk.WriteBytes(probe, []byte("probe"))
		os.Remove(probe)
	}
	if err != nil {
		return diagnosis{broken, "cache", "cannot be written: " + err.Error(), "name a folder that can with KSPEC_CACHE"}
	}
	folder, _ := disk.CachePath()
	return diagnosis{healthy, "cache", folder, ""}
}

func examineProcessor() diagnosis {
	cores := fmt.Sprintf("%s x %d", runtime.GOARCH, runtime.GOMAXPROCS(0))
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		return diagnosis{healthy, "processor", cores + ", with AVX2", ""}
	}
	return diagnosis{limited, "processor", cores + ", without AVX2", "the emulator is slower here, with the same verdicts"}
}

func examineSettings() diagnosis {
	settings, err := front.ReadSettings(os.Getenv)
	if err != nil {
		return diagnosis{broken, "settings", err.Error(), "correct the variable, or unset it"}
	}
	for _, name := range settings.Devices {
		var ordinal int
		if _, err := fmt.Sscanf(name, "cuda:%d", &ordinal); err != nil {
			continue
		}
		if count, _ := cuda.Count(); ordinal >= count {
			return diagnosis{broken, "settings", "KSPEC_DEVICE asks for " + name + ", which is not here", "set it to auto or emu"}
		}
	}
	return diagnosis{healthy, "settings", fmt.Sprintf("device %s, seed %d", strings.Join(settings.Devices, ","), settings.Seed), ""}
}
