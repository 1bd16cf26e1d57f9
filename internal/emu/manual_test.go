package emu_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/emu/arith"
	"github.com/kspec-go/kspec/internal/emu/program"
)

var update = flag.Bool("update", false, "rewrite the manual's list of instructions")

func instructionPage() string {
	type summary struct {
		forms int
		words map[string]bool
	}
	byOpcode := map[string]*summary{}
	forms := arith.Forms()
	for _, op := range forms {
		words := strings.Split(op.Form, ".")
		if byOpcode[words[0]] == nil {
			byOpcode[words[0]] = &summary{words: map[string]bool{}}
		}
		byOpcode[words[0]].forms++
		for _, word := range words[1:] {
			byOpcode[words[0]].words[word] = true
		}
	}
	var page strings.Builder
	page.WriteString("# Supported instructions\n\nThis page lists the PTX instructions that [the emulator](emulator.md) runs. If a thread reaches any other,\n" +
		"kspec names it and its line, and the launch is not judged. You can still check such a kernel on a GPU.\n\n" +
		"A form is an opcode with one choice of modifiers and types, such as `add.rn.f32`.\n" +
		"`go test ./internal/emu -run Manual -update` generates this page from the code.\n\n" +
		"## Memory, synchronisation and control\n\n| Opcode | Forms |\n| --- | --- |\n")
	for _, family := range program.Families() {
		fmt.Fprintf(&page, "| `%s` | %s |\n", strings.Join(family.Opcodes, "`, `"), family.Forms)
	}
	fmt.Fprintf(&page, "\n## Arithmetic: %d forms\n\n| Opcode | Forms | Modifiers and types |\n| --- | --- | --- |\n", len(forms))
	for _, opcode := range slices.Sorted(maps.Keys(byOpcode)) {
		fmt.Fprintf(&page, "| `%s` | %d | %s |\n", opcode, byOpcode[opcode].forms, strings.Join(slices.Sorted(maps.Keys(byOpcode[opcode].words)), " "))
	}
	return page.String()
}

func TestManualListsTheInstructions(t *testing.T) {
	const path = "../../docs/instructions.md"
	want := instructionPage()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s is out of date (%v): run this test with -update", path, err)
	}
}
