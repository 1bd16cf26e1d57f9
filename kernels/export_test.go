package kernels

func (p *Plan) Settings() []int { return p.settings }
