package session

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kspec-go/kspec/internal/repotest/manual"
)

func TestSpec(t *testing.T) {
	blocks, err := manual.Read("../../../docs/jupyter.md")
	if err != nil {
		t.Fatal(err)
	}
	var spec string
	for _, block := range blocks {
		if block.Language == "go" {
			spec = block.Text
		}
	}
	n := open(t)
	n.run("", sum, "")
	n.run("k", "%check --expect out-of-bounds\n"+strings.Replace(kernel, "i < n", "i <= n", 1), "")
	n.run("", spec, Failed, "2 of 2 cases", "In[2]:5: if (i <= n)", "In[3]:5: spec adds [shape=40 dtype=float32] on emu, and 1 more case")
	n.run("k", quickly+kernel, "")
	imported := strings.NewReplacer("%%spec", "%%spec --seed 3\nimport \"strings\"", `"adds"`, `strings.ToLower("ADDS")`).Replace(spec)
	n.run("", imported, "", "passed: the spec, 2 of 2 cases", "seed 3")
	n.run("", strings.Replace(spec, "EmptyLike", "Like", 1), NotJudged, "In[6]:4")
}

func TestEachSpecThatFailsIsNamed(t *testing.T) {
	const cell = `// A comment may come first.
/* So may this. */
%%spec
It("holds", func() { Expect(1).To(Equal(1)) })
for i := range 12 {
	It(fmt.Sprint("counts to ", i), func() {
		Expect(i).To(Equal(-1))
	})
}`
	n := open(t)
	n.run("", cell, Failed, "12 of 13 cases", "holds         host    ✓", "counts to 11  host    ✗",
		"spec counts to 9 on host\n  failed: In[1]:7", ">    7 | \t\tExpect(i)", "spec counts to 3: Expected <int>: 3 to equal <int>: -1")

	ctx, cancel := context.WithCancel(t.Context())
	started := filepath.Join(t.TempDir(), "started")
	go func() {
		defer cancel()
		for _, err := os.Stat(started); err != nil && ctx.Err() == nil; _, err = os.Stat(started) {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	n.runIn(ctx, "", fmt.Sprintf(`%%%%spec
import "os"
It("fails", func() { Expect(1).To(Equal(2)) })
It("never ends", func(ctx SpecContext) { os.WriteFile(%q, nil, 0o600); <-ctx.Done() })`, started), Interrupted, "spec fails on host", "not finished")
}
