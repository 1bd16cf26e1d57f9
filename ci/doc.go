// Package ci has only tests: of the files in this folder, and of the reports in the programs that read them.
// They need Slurm, Chromium and junitparser, and so are behind the tag ci. `make test-ci` runs them.
package ci
