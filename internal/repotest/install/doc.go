// Package install tests that kspec works away from its checkout: from `go install`, `go get` and `make dist`.
// The tests are behind the tag outside, and `make test-outside` runs them.
package install
