package compile

import "errors"

// WithoutNVRTC returns a compiler that fails if it loads its library.
func WithoutNVRTC(c *Compiler) *Compiler {
	return &Compiler{kit: c.kit, identity: c.identity, library: func() (*nvrtc, error) { return nil, errors.New("loaded") }}
}
