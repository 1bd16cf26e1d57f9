package emu_test

import (
	"testing"

	"github.com/kspec-go/kspec/internal/device/conformance"
	"github.com/kspec-go/kspec/internal/emu"
)

func TestConformance(t *testing.T) { conformance.Run(t, emu.New(emu.Config{})) }
