package catalog

import "github.com/kspec-go/kspec/fixtures"

// The architectures that variants are compiled for. A driver compiles PTX again for any later one.
const (
	ArchBase      = 70
	ArchAsyncCopy = 80 // also the first to convert to bfloat16 in one instruction
	ArchClusters  = 90
)

// ClusterOfLaunch is the value of CLUSTER that leaves the size of a cluster to the launch.
const ClusterOfLaunch = 0

// MatmulCluster is the number of blocks that share the loads of matmul_hopper.
const MatmulCluster = 2

// FlatValues lists how many elements a lane of softmax_fast_flat can take.
func FlatValues() []int { return []int{3, 5, 7, 9, 13} }

// Shipped is the folder of package kernels.
func Shipped() Folder {
	var (
		floats  = fixtures.Floats
		single  = []fixtures.DType{fixtures.Float32}
		narrow  = []fixtures.DType{fixtures.Float16, fixtures.BFloat16}
		wide    = []fixtures.DType{fixtures.Float32, fixtures.Float64}
		addable = append([]fixtures.DType{fixtures.Float64, fixtures.Int32}, floats...)

		tiles   = []Constants{{"TILE": 4}, {"TILE": 16}}
		blocks  = []Constants{{"BLOCK": 8}, {"BLOCK": 256}}
		tilings = []Constants{{"WARPS": 4, "BLOCK": 256, "STEP": 1}, {"WARPS": 4, "BLOCK": 1024, "STEP": 256}}
		alone   = Constants{"CLUSTER": 1}
		cluster = Constants{"CLUSTER": ClusterOfLaunch}
	)
	packs := func(n int) Constants { return Constants{"PACKS": n, "CLUSTER": 1} }

	f := Folder{Path: "kernels"}
	f.add("softmax_naive", ArchBase, floats)
	f.add("softmax_tiled", ArchBase, floats, tiles...)
	f.add("softmax_persistent", ArchBase, floats, tiles...)
	f.add("softmax_three_pass", ArchBase, floats)
	f.add("softmax_online", ArchBase, floats)
	f.add("softmax_warp", ArchBase, floats)
	f.add("softmax_fast_registers", ArchAsyncCopy, floats, packs(1), packs(2), packs(4))
	f.add("softmax_fast_registers", ArchAsyncCopy, narrow, packs(5))
	f.add("softmax_fast_registers", ArchClusters, floats, Constants{"PACKS": 4, "CLUSTER": ClusterOfLaunch})
	f.add("softmax_fast_registers", ArchClusters, single, Constants{"PACKS": 8, "CLUSTER": ClusterOfLaunch})
	f.add("softmax_fast_shared", ArchAsyncCopy, floats, alone)
	f.add("softmax_fast_shared", ArchClusters, floats, cluster)
	f.add("softmax_fast_streamed", ArchBase, floats)
	f.add("softmax_fast_single", ArchAsyncCopy, floats)
	f.add("softmax_fast_packed", ArchAsyncCopy, floats)
	for _, values := range FlatValues() {
		f.add("softmax_fast_flat", ArchAsyncCopy, floats, Constants{"VALUES": values})
	}
	f.add("softmax_fast_grid", ArchAsyncCopy, floats)
	f.add("add", ArchBase, addable, blocks...)
	f.add("tanh", ArchBase, floats, blocks...)
	f.add("sin", ArchBase, floats, tilings...)
	f.add("fmin", ArchBase, floats, tilings...)
	f.add("fma", ArchBase, wide, tilings...)
	f.add("ffs", ArchBase, []fixtures.DType{fixtures.Int32}, Constants{"BLOCK": 128})
	for _, source := range []string{"gelu", "gelu_tanh", "silu", "relu", "exp"} {
		f.add(source, ArchBase, floats, Constants{"BLOCK": 256})
	}
	for _, source := range []string{"scaled_softmax", "log_softmax", "layernorm", "rmsnorm", "row_sum", "row_max", "transpose", "matmul"} {
		f.add(source, ArchBase, floats)
	}
	f.add("matmul_hopper", ArchClusters, narrow, Constants{"CLUSTER": MatmulCluster})
	f.add("attention", ArchAsyncCopy, narrow, Constants{"DIM": 64}, Constants{"DIM": 128})
	return f
}

// Faulty is the folder of package faulty.
func Faulty() Folder {
	f := Folder{Path: "kernels/faulty"}
	f.add("softmax_zero_fill", ArchBase, fixtures.Floats)
	for _, source := range []string{"unwritten_output", "modified_input", "write_past_end", "wild_address", "shared_race"} {
		f.add(source, ArchBase, []fixtures.DType{fixtures.Float32})
	}
	return f
}

func (f *Folder) add(source string, arch int, dtypes []fixtures.DType, settings ...Constants) {
	if len(settings) == 0 {
		settings = []Constants{nil}
	}
	for _, dtype := range dtypes {
		for _, constants := range settings {
			f.Variants = append(f.Variants, Variant{Key{source, dtype, constants}, arch})
		}
	}
}
