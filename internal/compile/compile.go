// Package compile turns CUDA source into PTX with NVRTC, which it loads at run time, and caches the result by content.
//
// A Request is gathered with the user's headers into a program (program.go, includes.go), and given its constants
// (bind.go, override.go) and stand-ins for other headers (standins.go). Unless the cache has it (store.go), it loses
// its host code (trim.go) and is compiled (build.go) in a child process (process_linux.go), more than once if code that
// the kernel does not use has errors (repair.go). It is refused if a missing header could change the kernel (missing.go).
package compile

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/compile/cxx"
	"github.com/kspec-go/kspec/internal/compile/toolkit"
)

// ErrNoToolkit is wrapped by the errors of Find and Open, which say how to get a toolkit.
var ErrNoToolkit = toolkit.ErrNotFound

// DefaultArch is the architecture of a Request that names none.
const DefaultArch = 90

// Request is one compilation.
type Request struct {
	// Name is what errors and line information call the source. Quoted includes are first sought beside it.
	Name   string
	Source string
	// Element is the C++ type for which T stands, such as "float", "__half" or "__nv_bfloat16". Empty declares no T.
	// A file that declares its own T keeps it. In one that includes PyTorch, the 16-bit types are c10's.
	Element string
	// Constants are visible throughout the source, and replace the value of a #define or a literal constant of the same name.
	// A constant that the source computes must have the same value.
	Constants map[string]int64
	// Kernels are C++ names, such as "ops::softmax<T,TILE>". Naming a template instantiates it.
	// If any is named, the file's other kernels may be left out.
	Kernels      []string
	IncludePaths []string
	// Defines are macros, each written NAME or NAME=VALUE. The source must not give them other values.
	Defines []string
	// Libraries are paths of CUDA files that define device functions which the source only declares.
	Libraries []string
	// Arch is the compute capability, 90 for sm_90.
	Arch int
	// ArchSuffix is "a" for sm_90a, whose code runs on that architecture alone.
	ArchSuffix string
	// ExactArch keeps sm_90 for a source that has code for sm_90a, which otherwise gets that.
	ExactArch bool
	FastMath  bool
}

// Output is the result of a compilation.
type Output struct {
	PTX string
	// Entries has the name in the PTX of each of the request's Kernels, in order.
	Entries []string
	// Log holds the warnings.
	Log string
	// Compiler is a name and version, such as "NVRTC 13.0", and Flags are its options without the include paths.
	Compiler string
	Flags    []string
	// Stubbed lists the included headers that are missing or are for the host, and that a stub replaced.
	Stubbed []string
	// Omitted has the file and line of device code that does not compile here, and that the kernels do not use.
	Omitted []string
	// Globals says where each of the source's __device__ and __constant__ variables gets its value, by its plain name.
	Globals map[string]Origin
	// Sources has the text of the source and of the user's headers and libraries, by their names in the PTX.
	Sources map[string]string `json:"-"`
	// Cached is true if nothing had to be compiled.
	Cached bool `json:"-"`
}

// Describe is what a result records of the compilation, once an entry has been chosen.
func (o *Output) Describe(entry string) *result.Compiler {
	return &result.Compiler{Version: o.Compiler, Flags: o.Flags, Entry: cxx.Readable(entry), Stubbed: o.Stubbed, Omitted: o.Omitted}
}

// Error says that the source does not compile.
type Error struct {
	Name string
	// Log is the compiler's own lines.
	Log string
	// Stubbed is as in Output.
	Stubbed []string
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%s does not compile:\n%s", e.Name, e.Log)
	if len(e.Stubbed) > 0 {
		text += fmt.Sprintf("\nThese headers were stubbed: %s. If the kernel needs one, give its folder with -I.", strings.Join(e.Stubbed, ", "))
	}
	if slices.Contains(e.Stubbed, "mma.h") {
		text += " mma.h needs the toolkit's crt headers, which `kspec setup` gets."
	}
	return text
}

// Compiler compiles with one toolkit. Goroutines may share it.
type Compiler struct {
	kit *toolkit.Toolkit
	// identity changes when the library does, and is known without loading it.
	identity string
}

// Find returns a compiler for the toolkit that toolkit.Find chooses. It does not load NVRTC.
func Find() (*Compiler, error) { return newCompiler(toolkit.Find()) }

// Open returns a compiler for the toolkit at root.
func Open(root string) (*Compiler, error) { return newCompiler(toolkit.Open(root)) }

func newCompiler(kit *toolkit.Toolkit, err error) (*Compiler, error) {
	if err != nil {
		return nil, err
	}
	stat, err := os.Stat(kit.NVRTC)
	if err != nil {
		return nil, err
	}
	return &Compiler{kit: kit, identity: fmt.Sprint(kit.NVRTC, stat.Size(), stat.ModTime().UnixNano())}, nil
}

// Root is the folder of the compiler's toolkit.
func (c *Compiler) Root() string { return c.kit.Root }

// Version loads NVRTC and returns its version, such as "13.0".
func (c *Compiler) Version() (string, error) {
	made, err := c.run(context.Background(), job{})
	return made.Version, err
}

// Compile returns the PTX of a request. A fault in the source gives an *Error.
func (c *Compiler) Compile(ctx context.Context, request Request) (*Output, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p, err := newProgram(request, c.kit)
	if err != nil {
		return nil, err
	}
	output, err := c.cached(ctx, p)
	if err != nil {
		return nil, err
	}
	output.Sources = p.originals
	return output, nil
}

func (c *Compiler) cached(ctx context.Context, p *program) (*Output, error) {
	if p.untracked {
		return c.build(ctx, p)
	}
	key := c.key(p)
	if output := recall(key); output != nil {
		return output, nil
	}
	output, err := c.build(ctx, p)
	if err == nil {
		remember(key, output)
	}
	return output, err
}
