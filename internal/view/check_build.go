package view

import (
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
)

// maxEntries is the most that the console shows of a sweep's entries. The JSON has each case's.
const maxEntries = 4

// writeBuild says which code ran, and what it was compiled without.
func writeBuild(p *page, cases []result.Case) {
	var entries, stubbed, omitted []string
	gather := func(list *[]string, items ...string) {
		for _, item := range items {
			if item != "" && !slices.Contains(*list, item) {
				*list = append(*list, item)
			}
		}
	}
	for _, c := range cases {
		if c.Compiler != nil {
			gather(&entries, c.Compiler.Entry)
			gather(&stubbed, c.Compiler.Stubbed...)
			gather(&omitted, c.Compiler.Omitted...)
		}
	}
	if len(entries) > maxEntries {
		entries = append(entries[:maxEntries:maxEntries], "and "+plain.Count(len(entries)-maxEntries, "other"))
	}
	writeItems(p, "entry", entries)
	if stubbed != nil {
		writeItems(p, "stubbed", []string{strings.Join(stubbed, ", ")})
	}
	if omitted != nil {
		writeItems(p, "left out", []string{"unused device code that does not compile here, at " + strings.Join(omitted, ", ")})
	}
}
