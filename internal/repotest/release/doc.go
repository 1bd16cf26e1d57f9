// Package release has the tests that keep kspec's promises: its exported API, and the direction of its imports.
package release
