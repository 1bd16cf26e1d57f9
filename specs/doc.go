// Package specs is the Ginkgo suite for the shipped kernels, and the example to copy. `make run` runs it.
//
// Start with source_test.go, which tests a .cu file as you would test your own.
package specs
