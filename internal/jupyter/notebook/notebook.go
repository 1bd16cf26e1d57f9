// Package notebook reads, runs and writes .ipynb files, with no Python.
package notebook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

// maxBytes leaves room for many saved plots.
const maxBytes = 256 << 20

type object = map[string]any

// Notebook keeps all of a file, so that writing it loses nothing that kspec does not know.
type Notebook struct {
	document object
	cells    []codeCell
}

type codeCell struct {
	id, source string
	tags       []string
	// saved is the cell in the document.
	saved object
}

// layout is what is read of a file.
type layout struct {
	Format   int `json:"nbformat"`
	Metadata struct {
		Kernelspec struct{ Name, Language string }
	}
	Cells []*struct {
		Type     string `json:"cell_type"`
		ID       string
		Source   multiline
		Metadata struct{ Tags []string }
	}
}

// multiline is text that is saved whole, or as a list of lines.
type multiline string

func (m *multiline) UnmarshalJSON(data []byte) error {
	var lines []string
	if json.Unmarshal(data, &lines) == nil {
		*m = multiline(strings.Join(lines, ""))
		return nil
	}
	return json.Unmarshal(data, (*string)(m))
}

// Read reads a notebook of format 4.
func Read(path string) (*Notebook, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, err
	}
	n, err := parse(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return n, nil
}

// copyMark is the key, in its metadata, of a notebook that `kspec notebook --output` made of another.
const copyMark = "kspec_copy"

// MarkAsCopy makes IsCopy true of the notebook, once it is written.
func (n *Notebook) MarkAsCopy() {
	metadata, _ := n.document["metadata"].(object)
	marked := object{copyMark: true}
	maps.Copy(marked, metadata)
	n.document["metadata"] = marked
}

// IsCopy reports whether a file is a notebook that a run made of another, and so holds nobody's work.
func IsCopy(path string) bool {
	n, err := Read(path)
	if err != nil {
		return false
	}
	metadata, _ := n.document["metadata"].(object)
	return metadata[copyMark] == true
}

func parse(data []byte) (*Notebook, error) {
	if len(data) > maxBytes {
		return nil, fmt.Errorf("the notebook has more than %d MiB; clear its outputs", maxBytes>>20)
	}
	var file layout
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("this is not a notebook: %w", err)
	}
	n := &Notebook{}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode(&n.document)
	saved, _ := n.document["cells"].([]any)
	switch kernel := file.Metadata.Kernelspec; {
	case err != nil || file.Format != 4 || len(saved) != len(file.Cells):
		return nil, fmt.Errorf("this is not a notebook of format 4: its nbformat is %d", file.Format)
	case !slices.Contains([]string{"", "cuda"}, strings.ToLower(kernel.Language)):
		return nil, fmt.Errorf("the notebook is in %s, for the kernel %q; kspec runs only its own", kernel.Language, kernel.Name)
	}
	for i, cell := range file.Cells {
		if fields, isObject := saved[i].(object); isObject && cell != nil && cell.Type == "code" {
			n.cells = append(n.cells, codeCell{cell.ID, string(cell.Source), cell.Metadata.Tags, fields})
		}
	}
	return n, nil
}

// Write lays the file out as Jupyter does.
func (n *Notebook) Write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(n.document)
}
