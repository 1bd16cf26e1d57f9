package front

import (
	"github.com/kspec-go/kspec/internal/host"
	"github.com/kspec-go/kspec/internal/host/cudart"
	"github.com/kspec-go/kspec/internal/host/triton"
)

// clients are the ways in which a program can reach kspec.
func clients() []host.Client {
	return []host.Client{cudart.New(), triton.New()}
}
