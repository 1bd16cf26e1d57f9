package front

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
)

// OutliveReader returns a console whose reader may leave early, as `head` does, without ending the run or its reports.
func OutliveReader(console io.Writer) io.Writer {
	// Unlike signal.Ignore, this is not inherited by child processes.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if file, isFile := console.(*os.File); isFile {
		return pipe{file}
	}
	return console
}

// pipe drops what nobody reads.
type pipe struct{ file *os.File }

func (p pipe) Fd() uintptr { return p.file.Fd() }

func (p pipe) Write(data []byte) (int, error) {
	n, err := p.file.Write(data)
	if errors.Is(err, syscall.EPIPE) {
		return len(data), nil
	}
	return n, err
}
