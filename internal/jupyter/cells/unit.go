package cells

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Unit is a cell and what it needs, as one file.
type Unit struct {
	// File is the name under which the engine gets the Text. It never changes from run to run, since the compiler's cache goes by it.
	File, Text string
	// Kernel, if set, is the one of the cell's kernels after which messages name the unit.
	Kernel string
	// Cell is the last of Cells.
	Cell  *Cell
	Cells []*Cell
	// starts has the number of lines before each of Cells.
	starts []int
}

func (u *Unit) append(c *Cell, code string) {
	u.Cells, u.starts = append(u.Cells, c), append(u.starts, strings.Count(u.Text, "\n"))
	// The empty line stops a last line that ends with a backslash from taking in the next cell.
	u.Text += code + "\n\n"
}

// Locate turns a line of the text into one of a cell.
func (u *Unit) Locate(line int) (cell string, cellLine int) {
	at := len(u.starts) - 1
	for at > 0 && line <= u.starts[at] {
		at--
	}
	return u.Cells[at].Name, line - u.starts[at]
}

// name stands for the whole unit.
func (u *Unit) name() string {
	if u.Cell.Kernels != nil {
		return cmp.Or(u.Kernel, u.Cell.Kernels[0])
	}
	return u.Cell.Name
}

// Translate makes a message speak of cells and their lines.
func (u *Unit) Translate(message string) string {
	if !strings.Contains(message, u.File) {
		return message
	}
	// The engine writes FILE:3. The compiler writes FILE(3), and within one file "declared at line 3)".
	places := regexp.MustCompile(`\b` + regexp.QuoteMeta(u.File) + `(?::(\d+)|\((\d+)\))|\bline (\d+)(\)|\n|$)`)
	message = places.ReplaceAllStringFunc(message, func(text string) string {
		match := places.FindStringSubmatch(text)
		line, _ := strconv.Atoi(match[1] + match[2] + match[3])
		cell, cellLine := u.Locate(line)
		return fmt.Sprintf("%s:%d%s", cell, cellLine, match[4])
	})
	// A case is named by its file, and then by the kernel that its directive names.
	for _, kernel := range u.Cell.Kernels {
		message = strings.ReplaceAll(message, u.File+" "+kernel, kernel)
	}
	return regexp.MustCompile(`\b`+regexp.QuoteMeta(u.File)+`\b`).ReplaceAllLiteralString(message, u.name())
}

// Translated returns a part of a result with every place in it translated. It goes through the JSON form, in which a
// place is always the fields "file" and "line", so that it also covers the fields that results gain.
func Translated[T any](u *Unit, value T) (translated T, err error) {
	data, err := json.Marshal(value)
	if err != nil {
		return translated, err
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return translated, err
	}
	if data, err = json.Marshal(u.translateTree(tree)); err != nil {
		return translated, err
	}
	err = json.Unmarshal(data, &translated)
	return translated, err
}

func (u *Unit) translateTree(tree any) any {
	switch node := tree.(type) {
	case string:
		return u.Translate(node)
	case []any:
		for i := range node {
			node[i] = u.translateTree(node[i])
		}
	case map[string]any:
		if node["file"] == u.File {
			node["file"] = u.Cell.Name
			if line, _ := strconv.Atoi(fmt.Sprint(node["line"])); line > 0 {
				node["file"], node["line"] = u.Locate(line)
			}
		}
		for key := range node {
			if key != "source" && key != "printed" {
				node[key] = u.translateTree(node[key])
			}
		}
	}
	return tree
}
