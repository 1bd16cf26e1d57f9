package result

import "cmp"

// Host stands for the device of a spec that runs no kernel of a matrix.
const Host = "host"

// Plan says what a sharded run set out to do, so that a merge can tell whether it has everything.
type Plan struct {
	// Total counts the names of the cases of all shards, and Own those of this one.
	Total int `json:"total"`
	Own   int `json:"own"`
	// Digest is a hash of the names of all shards. Shards of one run have the same.
	Digest string `json:"digest"`
	// Flags are those that decide the results. Shards of one run have the same.
	Flags []string `json:"flags,omitempty"`
	// Devices are the columns that this shard was to fill.
	Devices []string `json:"devices,omitempty"`
}

// Column is the case's pool, or else its device. Unlike the device of a pooled case, it is the same in every run.
func (c *Case) Column() string { return cmp.Or(c.Pool, c.Device) }
