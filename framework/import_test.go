package framework_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/kspec-go/kspec/framework"
)

// This file compiles only if no two of the three packages export the same name.
var _ = []any{Describe, Expect, Matrix}
