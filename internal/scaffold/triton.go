package scaffold

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/ptx"
)

const warpSize = 32

// metadata is what Triton's launcher reads from NAME.json.
type metadata struct {
	Warps          int `json:"num_warps"`
	CTAs           int `json:"num_ctas"`
	Shared         int `json:"shared"`
	GlobalScratch  int `json:"global_scratch_size"`
	ProfileScratch int `json:"profile_scratch_size"`
}

// sibling is the file of the same kernel with another extension.
func sibling(path, extension string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + extension
}

func hasTritonFiles(path string) bool {
	return !slices.ContainsFunc([]string{".ptx", ".json", ".ttir"}, func(extension string) bool {
		_, err := os.Stat(sibling(path, extension))
		return err != nil
	})
}

// fromTritonCache takes the whole cache, or the folder of one kernel.
func fromTritonCache(folder string) ([]*Draft, error) {
	var drafts []*Draft
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, err error) error {
		if path := filepath.Join(folder, name); err == nil && directive.IsPTX(path) && hasTritonFiles(path) {
			var found []*Draft
			found, err = fromTriton(path)
			drafts = append(drafts, found...)
		}
		return err
	})
	if err == nil && drafts == nil {
		err = fmt.Errorf("%s is a folder, but not of Triton's cache, where each NAME.ptx has NAME.json and NAME.ttir beside it; name one file", folder)
	}
	return drafts, err
}

func fromTriton(path string) ([]*Draft, error) {
	var texts [3]string
	for i, extension := range []string{".json", ".ttir", ".ptx"} {
		var err error
		if texts[i], err = readFile(sibling(path, extension)); err != nil {
			return nil, err
		}
	}
	var meta metadata
	if err := json.Unmarshal([]byte(texts[0]), &meta); err != nil {
		return nil, fmt.Errorf("%s: %w", sibling(path, ".json"), err)
	}
	module, err := ptx.Parse(sibling(path, ".ptx"), texts[2])
	if err != nil {
		return nil, err
	}
	kernel := readTTIR(texts[1], filepath.Dir(path))
	entry := module.Function(kernel.name)
	if entry == nil || len(entry.Params) < len(kernel.params) {
		return nil, fmt.Errorf("%s does not describe the kernel in %s", sibling(path, ".ttir"), module.Name)
	}
	return []*Draft{draftTriton(path, kernel, meta, entry)}, nil
}

func draftTriton(path string, k *tritonKernel, meta metadata, entry *ptx.Function) *Draft {
	d := &Draft{File: path, Place: path, Signature: k.signature()}
	op, declared := d.guessOperation(k.name, "", false), k.declared()
	d.guessArguments(op, declared)
	each := k.tile
	if each == 1 && len(op.Sizes) == 1 {
		each = k.widest
	}
	grid, gridGuess := cover(op, strconv.Itoa(each))
	if k.isPersistent {
		grid, gridGuess = "min("+grid+",sms)", "the kernel strides by the number of programs"
	}
	grid, gridGuess = inClusters(grid, gridGuess, meta.CTAs)
	var params []*param
	for _, p := range k.params {
		params = append(params, &p.param)
	}
	d.addArguments(params, hiddenArguments(len(entry.Params)-len(params), meta, grid)...)
	d.add("grid", grid, gridGuess)
	// With warp specialisation the block is larger than num_warps says.
	d.add("block", strconv.Itoa(max(meta.Warps*warpSize, entry.RequiredBlock[0])), "")
	if meta.Shared > 0 {
		d.add("shared", strconv.Itoa(meta.Shared), "")
	}
	if i := slices.IndexFunc(k.params, func(p *tritonParam) bool { return p.kind == pointer }); i >= 0 {
		d.add("dtypes", k.params[i].dtype(), "")
	}
	d.addClaims(op, k, declared)
	return d
}

// inClusters is the grid of a kernel with num_ctas, which has a cluster of that many blocks for each program.
func inClusters(programs, guess string, blocks int) (grid, gridGuess string) {
	if blocks <= 1 {
		return programs, guess
	}
	return fmt.Sprintf("%s*%d", programs, blocks), fmt.Sprintf("%s, times num_ctas", strings.Replace(guess, "block", "program", 1))
}

// hiddenArguments are the scratch buffers that Triton appends. Their sizes are for each block.
func hiddenArguments(count int, meta metadata, grid string) []string {
	args := slices.Repeat([]string{"null"}, count)
	for i, size := range []int{meta.GlobalScratch, meta.ProfileScratch} {
		if size > 0 && i < count {
			args[i] = fmt.Sprintf("scratch(%d*%s)", size, grid)
		}
	}
	return args
}

// addClaims adds the key where. Triton compiles a kernel for the integers of one call: it assumes that multiples of 16
// always are, and drops a parameter that is 1.
func (d *Draft) addClaims(op fixtures.Operation, k *tritonKernel, declared []*param) {
	var claims, guesses []string
	last := len(op.Sizes) - 1
	if last > 0 && !k.loopsOverChunks && k.widest > 1 {
		claims, guesses = append(claims, fmt.Sprint(op.Sizes[last], "<=", k.widest)), append(guesses, "one tl.arange covers a row")
	}
	isStrided := func(tensor string) bool {
		return slices.ContainsFunc(k.params, func(p *tritonParam) bool { return strings.HasPrefix(p.arg, tensor+".") })
	}
	for _, p := range k.params {
		switch {
		case p.divisor == 0:
		case p.kind == integer && operand.MatchString(p.arg):
			claims = append(claims, fmt.Sprintf("%s%%%d==0", p.arg, p.divisor))
		case isStrided(p.arg):
			claims = append(claims, fmt.Sprintf("%s*itemsize%%%d==0", directive.Offset(p.arg), p.divisor))
		}
	}
	for _, p := range declared {
		// A stride that the kernel does not take is never varied, and the last one is then 1.
		if slices.Contains(k.dropped, p) && operand.MatchString(p.arg) && !strings.HasSuffix(p.arg, fmt.Sprint("stride", last)) {
			claims = append(claims, p.arg+"==1")
		}
	}
	if k.order == nil && slices.ContainsFunc(op.Sizes, func(size string) bool { return !takes(declared, size) }) {
		guesses = append(guesses, fmt.Sprintf("%s was not found, so a size that it compiled in as 1 is not claimed here", k.source))
	}
	d.add("where", strings.Join(claims, "&&"), strings.Join(guesses, "; "))
}
