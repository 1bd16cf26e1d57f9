package plain

import "testing"

func TestTextGivesARunnerNoCommand(t *testing.T) {
	for text, want := range map[string]string{
		"a ##[error]b":                   `a ##\x5berror]b`,
		"#\x1b[0m#[group]":               `##\x5bgroup]`,
		"##vso[task.complete]":           `##vso\x5btask.complete]`,
		"::error::x.cu:3":                `\x3a:error::x.cu:3`,
		"a\r\n \t::Warning file=a::b":    "a\n \t\\x3a:Warning file=a::b",
		"::stop-commands::a\n::endgroup": "\\x3a:stop-commands::a\n\\x3a:endgroup",
		"  ::std::max(a, b); // a##b":    "  ::std::max(a, b); // a##b",
		"in ops::error::f":               "in ops::error::f",
	} {
		if got := Text(text); got != want || Text(got) != got {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
