package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codePattern    = regexp.MustCompile("(?s)```.*?```")
	linkPattern    = regexp.MustCompile(`\]\(([^):\s]+)\)`)
	headingPattern = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchors   = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func prose(path string) string {
	return codePattern.ReplaceAllString(string(must(os.ReadFile(path))), "")
}

// leadsSomewhere reports whether a page's link names a file, and a heading of it as GitHub spells them.
func leadsSomewhere(page, link string) bool {
	file, anchor, _ := strings.Cut(link, "#")
	path := filepath.Join(root, page)
	if file != "" {
		path = filepath.Join(filepath.Dir(path), file)
	}
	if _, err := os.Stat(path); err != nil || anchor == "" {
		return err == nil
	}
	return slices.ContainsFunc(headingPattern.FindAllStringSubmatch(prose(path), -1), func(heading []string) bool {
		return strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == anchor
	})
}

func TestLinksLeadSomewhere(t *testing.T) {
	for page := range pages() {
		for _, link := range linkPattern.FindAllStringSubmatch(prose(filepath.Join(root, page)), -1) {
			if !leadsSomewhere(page, link[1]) {
				t.Errorf("%s: %s leads nowhere", page, link[1])
			}
		}
	}
	for _, broken := range []string{"absent.md", "#absent", "docs/check.md#absent"} {
		if leadsSomewhere("README.md", broken) {
			t.Errorf("%s should lead nowhere", broken)
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme := prose(root + "/README.md")
	for page := range pages() {
		if page != "README.md" && !strings.Contains(readme, "]("+page+") |") {
			t.Errorf("its table lacks %s", page)
		}
	}
}
