package flags

// Or returns --device and --seed, with a notebook's own defaults in place of the environment's.
func (r *Run) Or(device string, seed uint64) (string, uint64) {
	if r.device != nil {
		device = *r.device
	}
	if r.seed != nil {
		seed = *r.seed
	}
	return device, seed
}
