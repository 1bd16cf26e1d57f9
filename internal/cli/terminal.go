package cli

import (
	"io"
	"os"

	"golang.org/x/term"

	"github.com/kspec-go/kspec/internal/view"
)

// terminalWidth is the number of columns of the terminal that w is, or 0 if it is none that can redraw a line.
func terminalWidth(w io.Writer) int {
	file, ok := w.(interface{ Fd() uintptr })
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return max(width, 0)
}

// consoleOf suits a console to w. It follows no-color.org.
func consoleOf(w io.Writer) view.CheckConsole {
	width := terminalWidth(w)
	return view.CheckConsole{Colour: width > 0 && os.Getenv("NO_COLOR") == "", Width: width}
}
