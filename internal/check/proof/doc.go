// Package proof holds the tests that prove each operation's bound: honest kernels pass a check, and wrong ones fail it.
package proof
