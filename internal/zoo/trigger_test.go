package zoo_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/testenv"
)

// faultyLines has, for each kernel whose fault the emulator sees by itself, a part of the line to blame.
var faultyLines = map[string]string{
	"k03.cu": `red\[tid\] (= local|\+= red)`,
	"k07.cu": `__shfl_xor_sync`,
	"k16.cu": `__syncthreads`,
	"k19.cu": `p[ms]\[w`,
	"k22.cu": `x\[base \+ k \* 256 \+ tid\]`,
	"k24.cu": `atomicAdd\(out, s\)`,
	"k27.cu": `\(y\)\[q\] = r`,
	"k33.cu": `lo \+= span`,
	"k35.cu": `sums\[lane\]`,
	"k39.cu": `s\[t \+ d\]`,
	"k40.cu": `vin\[i\]`,
}

func TestTheSanitizerBlamesTheRightLineAtTheTrigger(t *testing.T) {
	testenv.Compiler(t)
	manifest := string(must(os.ReadFile("testdata/zoo/manifest.tsv")))
	for file, line := range faultyLines {
		row := regexp.MustCompile(file + `\twrong\t(\S+)\tdtype=(\S+) shape=(\S+) input=(\S+) layout=(\S+)`).FindStringSubmatch(manifest)
		at := options()
		at.DTypes, at.Shapes = []fixtures.DType{must(fixtures.ParseDType(row[2]))}, []fixtures.Shape{must(fixtures.ParseShape(row[3]))}
		at.Inputs, at.Layouts = []fixtures.Family{fixtures.Family(row[4])}, []fixtures.Layout{fixtures.Layout(row[5])}
		failure := firstFailure(t, filepath.Join("testdata/zoo", file), at, emu.New(emu.Config{}))
		if failure == nil {
			t.Errorf("%s passes", file)
		} else if f := failure.Findings[0]; string(f.Kind) != row[1] || !regexp.MustCompile(line).MatchString(f.Source) {
			t.Errorf("%s: want %s at %s, but got %v", file, row[1], line, f)
		}
	}
}
