// Package clients has only tests, which drive the installed kernel with Jupyter's own programs. See `make test-jupyter` and `make test-lab`.
package clients
