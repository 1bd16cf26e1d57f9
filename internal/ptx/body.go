package ptx

// label is a place in a body, a table of such places, or the signature of an indirect call.
type label struct {
	kind  OperandKind
	index int
	table []reference
}

// reference is a name that may be defined further down.
type reference struct {
	name  string
	scope *scope
	line  int
}

// pendingOperand is an operand that names a label.
type pendingOperand struct {
	reference
	instruction, operand int
}

type bodyParser struct {
	*parser
	function *Function
	pending  []pendingOperand
}

func (p *parser) body(f *Function) {
	p.locations.startFunction()
	b := &bodyParser{parser: p, function: f}
	b.block()
	for _, use := range b.pending {
		target, operand := b.resolve(use.reference), &f.Body[use.instruction].Operands[use.operand]
		operand.Kind = target.kind
		if target.table == nil {
			operand.Targets = []int{target.index}
		}
		for _, entry := range target.table {
			operand.Targets = append(operand.Targets, b.resolve(entry).index)
		}
	}
}

func (b *bodyParser) resolve(r reference) *label {
	for s := r.scope; s != nil; s = s.outer {
		if l := s.labels[r.name]; l != nil {
			return l
		}
	}
	b.failAt(r.line, "%.60s is not declared", r.name)
	return nil
}

func (b *bodyParser) block() {
	defer b.nest()()
	b.expect("{")
	b.scope = &scope{outer: b.scope}
	for !b.accept("}") {
		b.statement()
	}
	b.scope = b.scope.outer
}

func (b *bodyParser) statement() {
	switch {
	case b.tok.text == "{":
		b.block()
	case b.accept(";"):
	case b.accept(".loc"):
		b.locDirective()
	case b.accept(".pragma"):
		b.skipPast(";")
	case b.tok.kind == directive:
		b.function.Variables = append(b.function.Variables, b.declaration()...)
	default:
		b.labelOrInstruction()
	}
}

func (b *bodyParser) labelOrInstruction() {
	in := Instruction{Line: b.tok.line, Loc: b.locations.current}
	if b.accept("@") {
		guard := b.term()
		if guard.Kind != Register || guard.Var.Type != "pred" {
			b.fail("a guard must be a predicate register")
		}
		in.Guard = &guard
	}
	in.Mnemonic = b.take(word, "an instruction")
	if in.Guard == nil && b.accept(":") {
		b.defineLabel(in.Mnemonic)
		return
	}
	for b.tok.kind == directive {
		in.Mnemonic += b.next().text
		if len(in.Mnemonic) > maxMnemonic {
			b.fail("the instruction has too many modifiers")
		}
	}
	if b.tok.text != ";" {
		b.commaList(func() { in.Operands = append(in.Operands, b.instructionOperand(&in)) })
	}
	b.expect(";")
	b.function.Body = append(b.function.Body, in)
}

const maxMnemonic = 256

func (b *bodyParser) instructionOperand(in *Instruction) Operand {
	if b.tok.kind == word && !b.isKnown(b.tok.text) {
		name := b.next()
		b.pending = append(b.pending, pendingOperand{reference{name.text, b.scope, name.line}, len(b.function.Body), len(in.Operands)})
		return Operand{Name: name.text}
	}
	if in.Opcode() == "call" && b.accept("(") {
		return Operand{Kind: List, Elems: b.terms(")")}
	}
	return b.operand()
}

func (b *bodyParser) defineLabel(name string) {
	if b.scope.labels[name] != nil {
		b.fail("the label %s is defined twice", name)
	}
	l := &label{kind: Label, index: len(b.function.Body)}
	switch {
	case b.accept(".callprototype") || b.accept(".calltargets"):
		l.kind = Prototype
		b.skipPast(";")
	case b.accept(".branchtargets"):
		b.commaList(func() {
			if len(l.table) == maxBranchTable {
				b.fail("a branch table has more than %d entries", maxBranchTable)
			}
			line := b.tok.line
			l.table = append(l.table, reference{b.take(word, "a label"), b.scope, line})
		})
		b.expect(";")
	}
	put(&b.scope.labels, name, l)
}

const maxBranchTable = 4096
