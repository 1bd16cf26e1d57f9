// Package speed is the emulator's benchmark: everyday kernels of many kinds, with all checks on.
// It uses only what the first release had, so that scripts/bench_emulator.sh can run it on any commit.
package speed
