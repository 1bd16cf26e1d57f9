package compile

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
)

// NVRTC runs in a child process, because it can crash, cannot be interrupted, and installs signal handlers that end a
// Go program. The child is a copy of whichever program imports this package, be it kspec or a user's test binary.

// libraryVariable makes a process such a child, and names the library that it loads.
const libraryVariable = "KSPEC_NVRTC_CHILD"

// The child's descriptors. Standard output would not do, since other packages may print as they start.
const (
	jobsDescriptor = 3 + iota
	productsDescriptor
)

// maxIdle bounds the children that wait for another job, each of which holds about 100 MB.
const maxIdle = 4

// working has a token for each child with a job. More would spend their time starting.
var working = make(chan struct{}, min(runtime.NumCPU(), 2*maxIdle))

func init() {
	if library := os.Getenv(libraryVariable); library != "" {
		serve(library)
	}
}

// serve is the child's whole life. It ends as soon as its parent does, even in the middle of a job.
func serve(path string) {
	jobs := make(chan job)
	go func() {
		decoder := gob.NewDecoder(os.NewFile(jobsDescriptor, "jobs"))
		for {
			var work job
			if decoder.Decode(&work) != nil {
				os.Exit(0)
			}
			jobs <- work
		}
	}()
	library := sync.OnceValues(func() (*nvrtc, error) { return loadNVRTC(path) })
	encoder := gob.NewEncoder(os.NewFile(productsDescriptor, "products"))
	for work := range jobs {
		var made product
		n, err := library()
		if err == nil {
			made, err = n.compile(work)
		}
		if err != nil {
			made.Failure = err.Error()
		}
		_ = encoder.Encode(made) // If the parent has gone, the reader ends the process.
	}
}

// child is the parent's end of one such process.
type child struct {
	command  *exec.Cmd
	pipes    [2]*os.File
	jobs     *gob.Encoder
	products *gob.Decoder
	stderr   bytes.Buffer
}

// idle has a channel of waiting children for each library.
var idle sync.Map

// run gives a job to a child that waits, or else to a new one.
func (c *Compiler) run(ctx context.Context, work job) (product, error) {
	select {
	case working <- struct{}{}:
		defer func() { <-working }()
	case <-ctx.Done():
		return product{}, ctx.Err()
	}
	pool, _ := idle.LoadOrStore(c.kit.NVRTC, make(chan *child, maxIdle))
	waiting := pool.(chan *child)
	select {
	case old := <-waiting:
		// It may have been killed while it waited, so its death says nothing about the job.
		if made, err := old.run(ctx, work, waiting); !errors.Is(err, errCrashed) {
			return made, err
		}
	default:
	}
	fresh, err := startChild(c.kit.NVRTC)
	if err != nil {
		return product{}, fmt.Errorf("starting the process for NVRTC: %w", err)
	}
	return fresh.run(ctx, work, waiting)
}

func startChild(library string) (*child, error) {
	jobsIn, jobsOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer jobsIn.Close()
	productsIn, productsOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, jobsOut.Close())
	}
	defer productsOut.Close()
	c := &child{
		command: exec.Command("/proc/self/exe"), pipes: [2]*os.File{jobsOut, productsIn},
		jobs: gob.NewEncoder(jobsOut), products: gob.NewDecoder(productsIn),
	}
	c.command.Args = []string{"kspec-nvrtc"}
	c.command.Env = append(os.Environ(), libraryVariable+"="+library, "GOTRACEBACK=none")
	c.command.ExtraFiles, c.command.Stderr = []*os.File{jobsIn, productsOut}, &c.stderr
	// In a group of its own it does not get the terminal's Ctrl-C, which would look like a crash.
	c.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := c.command.Start(); err != nil {
		return nil, errors.Join(err, jobsOut.Close(), productsIn.Close())
	}
	return c, nil
}

// run does one job. The child then joins those that wait, or is ended.
func (c *child) run(ctx context.Context, work job, waiting chan<- *child) (made product, err error) {
	disarm := context.AfterFunc(ctx, func() { _ = c.command.Process.Kill() })
	if err = c.jobs.Encode(work); err == nil {
		err = c.products.Decode(&made)
	}
	if !disarm() {
		_ = c.end()
		return product{}, ctx.Err()
	}
	if err != nil {
		status := c.end()
		cause, _, _ := strings.Cut(strings.TrimSpace(c.stderr.String()+"\n"+fmt.Sprint(status)), "\n")
		return product{}, fmt.Errorf("%w (%s)", errCrashed, cause)
	}
	if made.Failure != "" {
		_ = c.end()
		return product{}, errors.New(made.Failure)
	}
	select {
	case waiting <- c:
	default:
		_ = c.end()
	}
	return made, nil
}

// end returns how the child ended.
func (c *child) end() error {
	for _, pipe := range c.pipes {
		pipe.Close()
	}
	return c.command.Wait()
}
