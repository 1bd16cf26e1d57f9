// Package ptx parses PTX text into a tree. It knows the syntax, not what instructions do.
package ptx

import (
	"strings"
	"sync"
)

// Module is one parsed PTX file. It is never changed once it is in use, so goroutines may share it.
type Module struct {
	// Name is what messages call the file.
	Name string
	// Text is the source, which a GPU driver compiles again.
	Text string
	// IsMachineCode is true if Text is a cubin. The functions then have no bodies, and only a GPU can run them.
	IsMachineCode bool
	// IsTriton is true if Triton made it, which shows in its Python source or its name for shared memory.
	IsTriton bool
	// MaskedLoads has the lines of Triton's loads with a mask and no `other`, if the one who parsed the module has made
	// their masked lanes read an unset register.
	MaskedLoads map[Position]bool
	// Version is the PTX ISA version, such as "8.2", and Target the architecture, such as "sm_90a".
	Version, Target string
	Variables       []*Variable
	Functions       []*Function

	// reached caches VariablesOf, which every launch asks.
	reached sync.Map
}

// Entries lists the kernels in the order of the file.
func (m *Module) Entries() []*Function {
	var entries []*Function
	for _, f := range m.Functions {
		if f.IsEntry && f.Defined {
			entries = append(entries, f)
		}
	}
	return entries
}

// Function is a kernel or a device function.
type Function struct {
	Name    string
	IsEntry bool
	// Defined is false for a function that is only declared.
	Defined         bool
	Params, Results []*Variable
	// Variables are those declared in the body, registers aside.
	Variables []*Variable
	Body      []Instruction
	// RequiredBlock, MaxBlock and RequiredCluster are zero where the kernel sets none.
	RequiredBlock, MaxBlock, RequiredCluster [3]int
	// MaxClusterBlocks, MinBlocks on a multiprocessor and MaxRegisters of a thread are zero where it sets no bound.
	MaxClusterBlocks, MinBlocks, MaxRegisters int
	// ExplicitCluster is true if the kernel must be launched in clusters.
	ExplicitCluster bool
	Line            int
}

// Space is a state space.
type Space uint8

// The state spaces. Generic is that of an address that names none.
const (
	Generic Space = iota
	Reg
	Param
	Global
	Shared
	Local
	Const
)

func (s Space) String() string {
	return [...]string{"generic", "reg", "param", "global", "shared", "local", "const"}[s]
}

// Variable is a register, a parameter or a variable in memory.
type Variable struct {
	Name  string
	Space Space
	Type  Type
	// Size is in bytes. It is 0 for an array of unstated length, such as dynamic shared memory.
	Size  int64
	Align int
	// IsArray is true for arrays, as which structs are passed.
	IsArray bool
	// IsPointer is true for parameters marked .ptr. Most compilers mark none.
	IsPointer bool
	Extern    bool
	// Init has one operand for each initialised element.
	Init []Operand

	// elements are the registers of a vector register, of which it has width.
	width    int
	elements []*Variable
}

// Instruction is one statement of a body.
type Instruction struct {
	// Mnemonic is the opcode with its modifiers, such as "ld.global.nc.f32".
	Mnemonic string
	// Guard is the predicate of @p or @!p, or nil.
	Guard    *Operand
	Operands []Operand
	// Line is the line of the PTX text, and Loc the source position, which is nil without line information.
	Line int
	Loc  *Loc
}

// Opcode is the mnemonic without its modifiers.
func (in *Instruction) Opcode() string {
	opcode, _, _ := strings.Cut(in.Mnemonic, ".")
	return opcode
}

// Loc is a source position, with the chain of calls that were inlined to reach it.
type Loc struct {
	File         string
	Line, Column int
	InlinedAt    *Loc
}

// OperandKind tells which fields of an Operand are set.
type OperandKind uint8

// The kinds of operand.
const (
	Register  OperandKind = iota // Var; Negated for !p; Offset for r+1
	Special                      // Name, such as "%tid.x"
	Integer                      // Bits
	Float32                      // Bits
	Float64                      // Bits
	Symbol                       // Var, or Name for a function; Offset
	Label                        // Targets: an index into Body, or several for a branch table
	Address                      // Elems[0] as the base, and Offset
	Vector                       // Elems: {a, b}, or those of a vector register
	List                         // Elems: (a, b)
	Pair                         // Elems: a|b
	Sink                         // _
	Prototype                    // the signature of an indirect call
)

// Operand is an argument of an instruction, or an element of an initialiser.
type Operand struct {
	Kind    OperandKind
	Negated bool
	// IsGeneric marks generic(symbol) in an initialiser, where Bits is the byte mask of mask(symbol), if any.
	IsGeneric bool
	Var       *Variable
	Name      string
	Bits      uint64
	Offset    int64
	Targets   []int
	Elems     []Operand
}
