#!/bin/bash
# Times a passing check on two cores with two builds of kspec, kernel by kernel in turn. Each run compiles, as after a save.
# Usage, from the top of the repository: scripts/bench_check.sh BEFORE NOW [KERNEL...]
# The kernels default to the right ones of the zoo that both builds can describe. CORES chooses other cores.
set -euo pipefail
before=$1 now=$2
shift 2
if [ $# = 0 ]; then
	for folder in internal/zoo/testdata/{zoo,tiled}; do
		mapfile -t right < <(awk -F '\t' -v folder="$folder" '$2 == "right" { print folder "/" $1 }' "$folder/manifest.tsv")
		set -- "$@" "${right[@]}"
	done
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

seconds() {
	local TIMEFORMAT=%R copy=$work/${2##*/}
	{ cat "$2"; echo "// $work $1"; } >"$copy"
	{ time taskset -c "${CORES:-0,1}" "$1" check --device emu "$copy" >"$work/output" 2>&1; } 2>&1 || { cat "$work/output" >&2; exit 1; }
}
printf '%-12s %8s %8s %9s\n' seconds before now speed-up
for kernel; do
	slow=$(seconds "$before" "$kernel")
	fast=$(seconds "$now" "$kernel")
	awk -v name="${kernel##*/}" -v slow="$slow" -v fast="$fast" 'BEGIN { printf "%-12s %8.2f %8.2f %9.2f\n", name, slow, fast, slow / fast }'
done | tee "$work/times"
awk '{ logs += log($2 / $3) } END { printf "%-30s %9.2f\n", "geometric mean", exp(logs / NR) }' "$work/times"
# at prints the value at a share of the way through a sorted column.
at() { sort -gk "$1" "$work/times" | awk -v column="$1" -v share="$2" '{ v[NR - 1] = $column } END { i = share * (NR - 1); print (v[int(i)] + v[int(i + 0.5)]) / 2 }'; }
printf '%-12s %8.2f %8.2f %9.2f\n' median "$(at 2 0.5)" "$(at 3 0.5)" "$(at 4 0.5)" worst "$(at 2 1)" "$(at 3 1)" "$(at 4 0)"
