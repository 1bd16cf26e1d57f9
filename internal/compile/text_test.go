package compile

import (
	"strconv"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/compile/cxx"
)

func FuzzRewritingKeepsLines(f *testing.F) {
	f.Add("#include <cmath> // \"\n#if N\n#define N 4 /* a\nb */\n#endif\nconst int\nN = 1'000;\nchar c = '\"'; // \xe9 \\\n#define N 5")
	f.Fuzz(func(t *testing.T, text string) {
		text = cxx.Normalise(text)
		code := cxx.WithoutComments(text)
		if len(code) != len(text) {
			t.Fatalf("offsets moved in %q", code)
		}
		given, err := bind(Request{Element: "float", Constants: map[string]int64{"N": -7}}, nil, code)
		if err != nil {
			t.Fatal(err)
		}
		if got := given.shield(defines{"D": "2"}.protect(given.override(text)), map[string]string{}); strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("lines moved in %q", got)
		}
		if back, err := strconv.Unquote(quote(text)); err != nil || back != text {
			t.Errorf("quoting gave %q, %v", back, err)
		}
	})
}
