package differential

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

func laneProbes() []*probe {
	return slices.Concat(shuffleProbes(), collectiveProbes(), barrierProbes())
}

func shuffleProbes() []*probe {
	// Every lane takes part, so whatever lane the offset, clamp and segment mask select has a value.
	anyControl := newTable("shuffles", manyRows, func(r *rand.Rand, rows []row) {
		for i := range rows {
			rows[i] = row{r.Uint64(), r.Uint64(), r.Uint64()}
			if i < len(rows)/2 {
				width := uint64(1) << r.Uint64N(6)
				rows[i][1], rows[i][2] = r.Uint64N(34), (warpSize-width)<<8|r.Uint64N(2)*31
			}
		}
	})
	// A value from outside the member mask is undefined, so each segment keeps to itself.
	segments := newTable("segments", fewRows, func(r *rand.Rand, rows []row) {
		for i := range rows {
			width := uint64(2) << (i / warpSize % 4)
			rows[i] = row{r.Uint64(), r.Uint64N(width), (warpSize - width) << 8, ones(width) << (uint64(i%warpSize) &^ (width - 1))}
		}
	})
	var probes []*probe
	for _, mode := range []string{"up", "down", "bfly", "idx"} {
		form, clamp := "shfl.sync."+mode+".b32", 31
		if mode == "up" {
			clamp = 0
		}
		both := []string{"%r4", "%p4"}
		probes = append(probes,
			&probe{name: form, operands: anyControl, code: form + " %r4|%p4, %r0, %r1, %r2, -1;", results: both},
			&probe{
				name: form + " by constants", operands: anyControl, results: both[:1],
				code: fmt.Sprintf("mov.b32 %%r4, %%r0;\n%s %%r4, %%r4, 5, %d, 0xffffffff;", form, clamp),
			},
			&probe{
				name: form + " in segments", operands: segments, results: both,
				code: fmt.Sprintf("or.b32 %%r5, %%r2, %d;\n%s %%r4|%%p4, %%r0, %%r1, %%r5, %%r3;", clamp, form),
			})
	}
	return probes
}

// groupTable splits each warp into up to four groups. A row holds a value that is often shared, an
// arbitrary value, whether the lane is in the first group, and the mask of its group.
func groupTable() *table {
	return newTable("groups", manyRows, func(r *rand.Rand, rows []row) {
		for warp := range slices.Chunk(rows, warpSize) {
			var masks [4]uint64
			groups, rarity, common := 1+r.Uint64N(4), uint64(1)<<r.Uint64N(9), r.Uint64()
			for lane := range warp {
				group := r.Uint64N(groups)
				masks[group] |= 1 << lane
				warp[lane] = row{common, integers(32).random(r), group}
				if r.Uint64N(rarity) == 0 {
					warp[lane][0] ^= 1 << (40 * r.Uint64N(2))
				}
			}
			for lane := range warp {
				warp[lane][3], warp[lane][2] = masks[warp[lane][2]], 1-min(warp[lane][2], 1)
			}
		}
	})
}

func collectiveProbes() []*probe {
	var probes []*probe
	groups := groupTable()
	add := func(instruction string, results ...string) {
		const reset = "mov.b32 %r4, 7;\nmov.pred %p4, %p1;\nbar.warp.sync -1;\n"
		for _, variant := range []string{instruction + " -1", "@%p2 " + instruction + " %r3", instruction + " %r3"} {
			probes = append(probes, &probe{name: variant, operands: groups, code: reset + variant + ";", results: results})
		}
	}
	for _, source := range []string{"%p0", "!%p0"} {
		for _, mode := range []string{"all", "any", "uni"} {
			add("vote.sync."+mode+".pred %p4, "+source+",", "%p4")
		}
		add("vote.sync.ballot.b32 %r4, "+source+",", "%r4")
	}
	add("match.any.sync.b32 %r4, %r0,", "%r4")
	add("match.any.sync.b64 %r4, %d0,", "%r4")
	add("match.all.sync.b32 %r4|%p4, %r0,", "%r4", "%p4")
	add("match.all.sync.b64 %r4|%p4, %d0,", "%r4", "%p4")
	for _, operation := range strings.Fields("add.s32 add.u32 min.s32 min.u32 max.s32 max.u32 and.b32 or.b32 xor.b32") {
		add("redux.sync."+operation+" %r4, %r1,", "%r4")
	}
	add("elect.sync %r4|%p4,", "%r4", "%p4")
	for _, instruction := range []string{"activemask.b32 %r4", "@%p2 activemask.b32 %r4"} {
		probes = append(probes, &probe{
			name: instruction, operands: groups, results: []string{"%r4"},
			code: "mov.b32 %r4, 7;\nbar.warp.sync -1;\n" + instruction + ";",
		})
	}
	return probes
}

func barrierProbes() []*probe {
	votes := newTable("votes", manyRows, func(r *rand.Rand, rows []row) {
		for block := range slices.Chunk(rows, blockSize) {
			rarity, common := uint64(1)<<r.Uint64N(12), r.Uint64N(2)
			for i := range block {
				block[i][0] = common ^ min(r.Uint64N(rarity), 1)
			}
		}
	})
	var probes []*probe
	for _, opcode := range []string{"bar.red.#", "bar.cta.red.#", "barrier.red.#", "barrier.cta.red.#.aligned"} {
		for _, reduction := range [][3]string{{"popc", "u32", "%r4"}, {"and", "pred", "%p4"}, {"or", "pred", "%p4"}} {
			// The last variant gives each half of the block a barrier of its own.
			for _, operands := range []string{"0, %p0", "3, 128, !%p0", "%r5, 64, %p0"} {
				instruction := fmt.Sprintf("%s.%s %s, %s", strings.Replace(opcode, "#", reduction[0], 1), reduction[1], reduction[2], operands)
				probes = append(probes, &probe{
					name: instruction, operands: votes, results: []string{reduction[2]},
					code: "shr.u32 %r5, %thread, 6;\nadd.u32 %r5, %r5, 1;\n" + instruction + ";",
				})
			}
		}
	}
	return probes
}
