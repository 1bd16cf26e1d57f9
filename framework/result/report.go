// Package result holds what a run found, and its JSON form. Every report can be made from that alone.
//
// Within a schema, fields are only ever added, and readers ignore those that they do not know.
package result

import (
	"path"
	"slices"
)

// schema is the version of the JSON format.
const schema = 1

// Report is the result of one run.
type Report struct {
	// Merged counts the files that `kspec report` made these results of.
	Merged int `json:"merged,omitempty"`
	// Name says what ran: a suite's description, or a command.
	Name string `json:"name,omitempty"`
	Seed uint64 `json:"seed"`
	// Shard is "I/N" for a run of one part of the cases.
	Shard string `json:"shard,omitempty"`
	// Plan is set with Shard.
	Plan *Plan `json:"plan,omitempty"`
	// Lane names the kind of machine, such as "sm90-cuda13.0". A merge puts it before the IDs of the devices.
	Lane string `json:"lane,omitempty"`
	// Seconds is the run's time by the clock.
	Seconds Number   `json:"seconds,omitempty"`
	Devices []Device `json:"devices,omitempty"`
	Cases   []Case   `json:"cases"`
	// LeftOut says which files and kernels the run passed over, and why.
	LeftOut []string `json:"left_out,omitempty"`
	// Digests has a hash of each file that decided the results, by its path. A shard also has those of the other shards.
	Digests map[string]string `json:"digests,omitempty"`
	// Sources has the text of files that findings or coverage name.
	Sources map[string]string `json:"sources,omitempty"`
}

// Device describes a device that cases ran on.
type Device struct {
	// ID is "emu" or "cuda:N". In merged results it may start with a lane and a slash.
	ID    string `json:"id"`
	Model string `json:"model"`
	// Driver is the CUDA version of a GPU's driver.
	Driver string `json:"driver,omitempty"`
	// Arch is the compute capability, 90 for sm_90.
	Arch int `json:"arch"`
	SMs  int `json:"sms"`
	// SharedPerBlock is the most shared memory that a block can have, in bytes.
	SharedPerBlock int `json:"shared_per_block"`
	// Memory is in bytes. It is 0 for the emulator.
	Memory int64 `json:"memory,omitempty"`
}

// Count is the number of cases with a status.
func (r *Report) Count(status Status) int {
	n := 0
	for i := range r.Cases {
		if r.Cases[i].Status == status {
			n++
		}
	}
	return n
}

// Verdict is Fail if any case failed, else Error if any was not judged or none passed, else Pass.
// A shard needs no pass of its own if the other shards have cases.
func (r *Report) Verdict() Status {
	switch {
	case r.Count(Fail) > 0:
		return Fail
	case r.Count(Error) > 0 || !r.judgedAny() && (r.Plan == nil || r.Plan.Own == r.Plan.Total):
		return Error
	}
	return Pass
}

// judgedAny reports whether a case passed. Where there are kernels to judge, a plain spec does not count.
func (r *Report) judgedAny() bool {
	onDevice := func(c Case) bool { return path.Base(c.Device) != Host }
	hasKernels := slices.ContainsFunc(r.Cases, onDevice)
	return slices.ContainsFunc(r.Cases, func(c Case) bool { return c.Status == Pass && onDevice(c) == hasKernels })
}
