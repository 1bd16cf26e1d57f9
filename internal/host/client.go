package host

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/host/wire"
)

// Client is a way for programs to reach kspec, such as a stand-in for the CUDA runtime.
type Client interface {
	// Name is that of the first message of its connections.
	Name() string
	// Prepare comes before every command. It adds nothing if the client's tools are missing.
	Prepare(ctx context.Context, s *Setup) error
	// Serve is called once for each process that connects.
	Serve(p *Process) Handler
}

// Handler answers the requests of one process, one at a time. An error means that the request was not judged.
type Handler func(request wire.Message) (wire.Message, error)

// Setup is how a command is to be started.
type Setup struct {
	// Command may be replaced, as a source file is by the program that is built from it.
	Command []string
	// Dir is the folder that it runs in. Temp is a private one, which is removed at the end.
	Dir, Temp string
	Options   Options
	Stderr    io.Writer

	environment []string
	advice      []string
}

// Getenv returns a variable of the command's environment.
func (s *Setup) Getenv(name string) string {
	for _, variable := range slices.Backward(s.environment) {
		if value, isIt := strings.CutPrefix(variable, name+"="); isIt {
			return value
		}
	}
	return ""
}

// Setenv sets one.
func (s *Setup) Setenv(name, value string) { s.environment = append(s.environment, name+"="+value) }

// Prepend puts a value at the start of a variable that is a list.
func (s *Setup) Prepend(name, value, separator string) {
	if rest := s.Getenv(name); rest != "" {
		value += separator + rest
	}
	s.Setenv(name, value)
}

// Advise adds to what is said if no launch arrives.
func (s *Setup) Advise(text string) { s.advice = append(s.advice, text) }
