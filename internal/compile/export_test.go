package compile

// WithoutNVRTC returns a compiler that fails if it loads its library.
func WithoutNVRTC(c *Compiler) *Compiler {
	kit := *c.kit
	kit.NVRTC = "absent"
	return &Compiler{kit: &kit, identity: c.identity}
}

// StandardLibrary is the text that comes before code with those names.
func StandardLibrary(c *Compiler, names ...string) string {
	mentioned := map[string]bool{}
	for _, name := range names {
		mentioned[name] = true
	}
	return standardLibrary(c.kit, mentioned)
}
