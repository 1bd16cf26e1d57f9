#!/bin/sh
# Runs the emulator's benchmark on this tree and on a commit, kernel by kernel in turn, and prints their CPU times.
# Usage, from the top of the repository: scripts/bench_emulator.sh COMMIT
set -eu
GO=${GO:-go}
package=internal/emu/speed
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git archive "$1" | tar -x -C "$work"
rm -rf "${work:?}/$package"
cp -R "$package" "$work/$package"
(cd "$work" && $GO test -c -o before.test "./$package")
$GO test -c -o "$work/now.test" "./$package"

cd "$package"
milliseconds() {
	"$work/$1.test" -test.run '^$' -test.bench "$2" -test.benchtime 3x >"$work/output" || { cat "$work/output" >&2; exit 1; }
	awk '$4 == "cpu-ms" { print $3; found = 1 } END { exit !found }' "$work/output"
}
for kernel in $(sed -n 's/^KERNEL(\([a-z_]*\)).*/\1/p' testdata/kernels.cu); do
	before=$(milliseconds before "Kernels/^$kernel\$")
	now=$(milliseconds now "Kernels/^$kernel\$")
	echo "$kernel $before $now"
done >"$work/times"
scalar=$(milliseconds now ScalarGEMM)

awk -v commit="$1" -v scalar="$scalar" '
	BEGIN { printf "%-16s %10s %10s %10s\n", "CPU time in ms", commit, "now", "speed-up" }
	{ printf "%-16s %10.0f %10.0f %10.2f\n", $1, $2, $3, $2 / $3; logs += log($2 / $3) }
	$1 == "gemm" { before = $2; now = $3 }
	END {
		printf "%-38s %10.2f\n", "geometric mean", exp(logs / NR)
		printf "%-16s %10.1f %10.1f\n", "gemm / scalar C", before / scalar, now / scalar
	}' "$work/times"
