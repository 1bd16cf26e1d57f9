package plain

import (
	"regexp"
	"strings"
)

// GitHub's runner obeys ##[ anywhere in a line, and Azure's ##vso[.
var bracketCommands = strings.NewReplacer("##[", `##\x5b`, "##vso[", `##vso\x5b`)

// lineCommand has the names that GitHub's runner knows, so that C++ such as ::std::max is left alone.
var lineCommand = regexp.MustCompile(`(?im)^([\s\p{Z}]*):(:(?:error|warning|notice|debug|echo|group|endgroup|stop-commands|` +
	`add-mask|add-path|add-matcher|remove-matcher|set-output|set-env|save-state)(?: |::|$))`)

func withoutRunnerCommands(text string) string {
	if strings.Contains(text, "##") {
		text = bracketCommands.Replace(text)
	}
	if strings.Contains(text, "::") {
		text = lineCommand.ReplaceAllString(text, `$1\x3a$2`)
	}
	return text
}
