package directive

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// ArgKind tells which fields of an Arg are set.
type ArgKind uint8

// The kinds of argument.
const (
	IntegerArg ArgKind = iota // Expr
	TensorArg                 // Name, and Map if it is passed as a tensor map
	ScalarArg                 // Name, of one of the operation's scalars
	FloatArg                  // Float
	NullArg
	ScratchArg // Expr, in bytes
	StructArg  // Fields
)

// Arg is what one parameter of the kernel is given.
type Arg struct {
	Kind   ArgKind
	Name   string
	Expr   *Expr
	Float  float64
	Fields []Arg
	Map    *TensorMap
}

// Leaves lists arguments with the fields of each struct in its place.
func Leaves(args []Arg) (leaves []Arg) {
	for _, arg := range args {
		if arg.Kind == StructArg {
			leaves = append(leaves, Leaves(arg.Fields)...)
		} else {
			leaves = append(leaves, arg)
		}
	}
	return leaves
}

var (
	floatPattern   = regexp.MustCompile(`(?i)^[-+]?(?:(?:\d+\.\d*|\.\d+)(?:e[-+]?\d+)?f?|\d+e[-+]?\d+f?|inf|infinity)$`)
	scratchPattern = regexp.MustCompile(`(?i)^scratch ?\((.*)\)$`)
)

func (r *reader) arg(text string) (arg Arg, err error) {
	name := text
	if !slices.Contains(r.names, text) && !slices.Contains(r.Op.Tensors(), text) {
		name = strings.ToLower(text)
	}
	_, isScalar := r.Scalars[name]
	inner, isStruct := enclosed(text, "{", "}")
	switch scratch := scratchPattern.FindStringSubmatch(text); {
	case slices.Contains(r.Op.Tensors(), name):
		return Arg{Kind: TensorArg, Name: name}, nil
	case isScalar:
		return Arg{Kind: ScalarArg, Name: name}, nil
	case name == "null" || name == "nullptr":
		return Arg{Kind: NullArg}, nil
	case isStruct && inner == "":
		// C++ gives an empty struct one byte.
		return r.arg("{0}")
	case isStruct:
		arg.Kind = StructArg
		arg.Fields, err = list(inner, r.arg)
	case tensorMapPattern.MatchString(text):
		return r.tensorMap(tensorMapPattern.FindStringSubmatch(text)[1])
	case scratch != nil:
		arg.Kind = ScratchArg
		arg.Expr, err = r.expr(scratch[1])
	case floatPattern.MatchString(text):
		arg.Kind = FloatArg
		arg.Float, err = parseFloat(text)
	default:
		arg.Expr, err = r.expr(text)
	}
	return arg, err
}

// symbol reads the name of one of the kernel's variables, which is also that of its value.
func (r *reader) symbol(name string) (Arg, error) {
	if !namePattern.MatchString(name) {
		return Arg{}, fmt.Errorf("%q is no name; list the variables, and give each a key or a declaration of its own", name)
	}
	arg, err := r.arg(name)
	switch {
	case err != nil || arg.Kind == NullArg || arg.Kind == FloatArg:
		return arg, fmt.Errorf("%s has no value; make it a scalar of the formula, as in %[1]s=2, or a tensor or a size", name)
	case slices.Contains(r.Op.Outputs, arg.Name):
		return arg, fmt.Errorf("%s is an output, but only inputs can lie in a variable", name)
	}
	arg.Name = cmp.Or(arg.Name, name)
	return arg, nil
}
