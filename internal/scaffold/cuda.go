package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/compile/cxx"
)

// usualBlock is the block of a kernel that gives no hint of its own.
const usualBlock = "256"

func fromCUDA(path, text string) []*Draft {
	code, macros := cxx.WithoutComments(cxx.Normalise(text)), cxx.Macros{}
	macros.Read(code)
	kernels := cxx.Kernels(code, macros)
	var drafts []*Draft
	for _, k := range kernels {
		d := &Draft{File: path, Place: fmt.Sprintf("%s:%d", path, k.Line), Signature: signature(k)}
		name, isGeneric := instantiate(k, launchedNumbers(code, k))
		switch {
		case k.Template != nil:
			d.add("kernel", name, "the template's arguments; T is each dtype in turn")
		case len(kernels) > 1 || strings.Contains(code, `#include "`):
			d.add("kernel", name, "")
		}
		drafts = append(drafts, d)
		before, params := len(d.Fields), sourceParams(k)
		op := d.guessOperation(k.Name, k.Body, len(kernels) == 1)
		d.guessArguments(op, params)
		if op.Name == "" || takes(params, unknown) {
			d.Fields = d.Fields[:before]
			d.declare(code, k, sourceParams(k), isGeneric)
			continue
		}
		d.addArguments(params)
		d.addLaunch(op, k, params, findLaunch(code, k, params, op))
		if !isGeneric {
			d.addDType(k.Params, params)
		}
	}
	return drafts
}

func signature(k cxx.Kernel) string {
	list := func(params []cxx.Param) string {
		items := make([]string, len(params))
		for i, p := range params {
			items[i] = strings.TrimSpace(p.Type + " " + p.Name)
		}
		return strings.Join(items, ", ")
	}
	if k.Template != nil {
		k.Name += "<" + list(k.Template) + ">"
	}
	return k.Name + "(" + list(k.Params) + ")"
}

var constPointer = regexp.MustCompile(`\bconst\b.*[*\[]`)

func sourceParams(k cxx.Kernel) []*param {
	params := make([]*param, len(k.Params))
	for i, p := range k.Params {
		params[i] = &param{name: p.Name, kind: structure}
		switch {
		case constPointer.MatchString(p.Type):
			params[i].kind = readOnlyPointer
		case p.IsPointer():
			params[i].kind = pointer
		case p.IsFloat():
			params[i].kind = float
		case p.IsInteger():
			params[i].kind = integer
		}
	}
	return params
}

// instantiate names a kernel with T for its element type, and reports whether it has one.
func instantiate(k cxx.Kernel, launched map[int]string) (name string, isGeneric bool) {
	var args []string
	for i, p := range k.Template {
		isType := p.Type == "typename" || p.Type == "class"
		switch {
		case !isType && launched[i] != "":
			args = append(args, launched[i])
		case p.Default != "" && (!isType || isGeneric):
			args = append(args, strings.ReplaceAll(p.Default, " ", ""))
		case isType && hasWord(p.Name, "index", "idx"):
			args = append(args, "int")
		case isType && strings.Contains(strings.ToLower(p.Name), "acc"):
			args = append(args, "float")
		case isType:
			args, isGeneric = append(args, "T"), true
		case p.Type == "bool":
			args = append(args, "false")
		case p.IsInteger() && hasWord(p.Name, "block", "threads", "blocksize"):
			args = append(args, usualBlock)
		default:
			args = append(args, unknown)
		}
	}
	if args == nil {
		return k.Name, slices.ContainsFunc(k.Params, func(p cxx.Param) bool { return elementOf(p) == "T" })
	}
	return k.Name + "<" + strings.Join(args, ",") + ">", isGeneric
}

var qualifiers = regexp.MustCompile(`\b(?:const|volatile|(?:__)?restrict(?:__)?|\w+::)|[*\[\] ]`)

func elementOf(p cxx.Param) string { return qualifiers.ReplaceAllString(p.Type, "") }

var dtypes = map[string]string{
	"float": "float32", "float2": "float32", "float4": "float32", "double": "float64", "int": "int32", "int32_t": "int32", "int64_t": "int64",
	"longlong": "int64", "long": "int64", "unsigned": "int32", "unsignedint": "int32", "unsignedchar": "uint8", "signedchar": "int8",
	"short": "int16", "int16_t": "int16", "uint16_t": "int16", "uint32_t": "int32", "uint64_t": "int64",
	"half": "float16", "__half": "float16", "half2": "float16", "__half2": "float16", "Half": "float16",
	"nv_bfloat16": "bfloat16", "__nv_bfloat16": "bfloat16", "__nv_bfloat162": "bfloat16", "BFloat16": "bfloat16",
}

// addDType adds the key dtypes, from the type of the output.
func (d *Draft) addDType(declared []cxx.Param, params []*param) {
	output := "y"
	if at := slices.IndexFunc(d.Fields, func(f Field) bool { return f.Key == "inplace" }); at >= 0 {
		output = d.Fields[at].Value
	}
	i := slices.IndexFunc(params, func(p *param) bool { return p.arg == output })
	if i < 0 {
		d.add("dtypes", "float32", "the kernel has no output")
	} else if dtype, ok := dtypes[elementOf(declared[i])]; ok {
		d.add("dtypes", dtype, "")
	} else {
		d.add("dtypes", "float32", "for "+elementOf(declared[i]))
	}
}

var (
	flatIndex    = regexp.MustCompile(`blockIdx\.x\W*\*[^;]*threadIdx\.x|\*\W*blockIdx\.x[^;]*threadIdx\.x|threadIdx\.x\s*\+[^;]*blockIdx\.x`)
	rowOfAWarp   = regexp.MustCompile(`meta_group_rank|(?i:(?:/|>>)\s*(?:32|5|k?warp_?size))\b`)
	launchBounds = regexp.MustCompile(`__launch_bounds__\s*\(\s*(\d+)\s*[,)]`)
	sharedArray  = regexp.MustCompile(`\bextern\s[^;]*__shared__`)
)

// addLaunch adds grid, block and shared: those of the file's own launch where they could be followed,
// and else what the kernel's indexing suggests.
func (d *Draft) addLaunch(op fixtures.Operation, k cxx.Kernel, params []*param, own hostLaunch) {
	whyUnknown := "the file does not launch the kernel"
	if own.place != "" {
		whyUnknown = "it could not be worked out " + own.place
	}
	if own.block == "" {
		own.grid, own.block, own.place = threadForEach(k, params)
	}
	block, blockGuess := usualBlock, "a usual size"
	if bound := launchBounds.FindStringSubmatch(k.Head); bound != nil {
		block, blockGuess = bound[1], "its launch bound"
	}
	if own.block != "" {
		block, blockGuess = own.block, own.place
	}
	each := block
	switch {
	case len(op.Sizes) == 1:
	case own.block == "" && strings.Contains(k.Body, "threadIdx.y"):
		block, blockGuess, each = "[32,4]", "a warp for each of 4 rows", "4"
	case !flatIndex.MatchString(k.Body) && !strings.Contains(k.Body, "meta_group_size"):
		each = "1"
	case rowOfAWarp.MatchString(k.Body):
		each = block + "/32"
	}
	if own.block == "" && len(op.Sizes) > 2 {
		block, blockGuess = unknown, whyUnknown
	}
	grid, gridGuess := cover(op, cmp.Or(strings.Split(strings.Trim(each, "[]"), ",")[0], "1"))
	if own.grid != "" && own.block != "" {
		grid, gridGuess = own.grid, own.place
	}
	d.add("grid", grid, gridGuess)
	d.add("block", block, blockGuess)
	if own.shared != "" && own.shared != "0" {
		d.add("shared", own.shared, own.place)
	} else if sharedArray.MatchString(k.Body) {
		d.add("shared", "4096", "a float for each thread of the largest block")
	}
}
