package plain

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var plainWord = regexp.MustCompile(`^[\w./:,+-][\w./:,=+-]*$`)

// Quote makes any text one word for a POSIX shell. The word has no control characters, so reports leave it as it is.
func Quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	if utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl) {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	var word strings.Builder
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			fmt.Fprintf(&word, `\%03o`, b)
		} else {
			word.WriteByte(b)
		}
	}
	return "$'" + word.String() + "'"
}

// Command quotes each word of a command.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}
