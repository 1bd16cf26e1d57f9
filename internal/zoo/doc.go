// Package zoo holds small kernels, right and wrong, with a manifest of their verdicts, and the test that checks them all.
// The labels are model-labelled. KSPEC_SEED chooses the seed.
package zoo
