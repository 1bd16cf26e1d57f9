//go:build !linux

package compile

type nvrtc struct{ major, minor int32 }

func loadNVRTC(string) (*nvrtc, error) { return nil, ErrNoToolkit }

func (*nvrtc) compile(job) (product, error) { return product{}, ErrNoToolkit }
