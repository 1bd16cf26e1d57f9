package compile

// WithoutNVRTC returns a compiler that fails if it loads its library.
func WithoutNVRTC(c *Compiler) *Compiler {
	kit := *c.kit
	kit.NVRTC = "absent"
	return &Compiler{kit: &kit, identity: c.identity}
}
