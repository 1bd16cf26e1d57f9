package session

import (
	"strings"
	"testing"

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
	n.run("", spec, Failed, "2 of 2 cases", "In[2]:5: if (i <= n)")
	n.run("k", quickly+kernel, "")
	imported := strings.NewReplacer("%%spec", "%%spec --seed 3\nimport \"strings\"", `"adds"`, `strings.ToLower("ADDS")`).Replace(spec)
	n.run("", imported, "", "passed: the spec, 2 of 2 cases", "seed 3")
	n.run("", strings.Replace(spec, "EmptyLike", "Like", 1), NotJudged, "In[6]:4")
}
