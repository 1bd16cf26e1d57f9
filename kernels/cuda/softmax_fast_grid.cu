// `fast` for rows so long, or so few, that each is split over the whole GPU. A row is read once if it
// fits in the shared memory of all SMs together, and otherwise twice.
//
// kspec: op=softmax args=x,y,rows,cols,PARTS,scratch(128*(rows+1)),scratch(8*rows*PARTS) grid=min(rows*PARTS,4) block=128 PARTS=3 READS=1,2
//   shared=(READS==1?cdiv(cols*itemsize,16*128*PARTS)*16*128:0) where=(READS==2||cols*itemsize<=196608)&&rows<=65536
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "grid_team.cuh"
#include "row_in_shared.cuh"
#include "row_streamed.cuh"

extern "C" __global__ void __launch_bounds__(256, 6)
    softmax_fast_grid(const T* __restrict__ x, T* __restrict__ y, int rows, int cols, int parts, Counter* counters,
                      Share* shares) {
    GridTeam team(rows, parts, counters, shares);
    do {
        if (READS == 1) {
            softmax_in_shared<128>(team, x, y, rows, cols);
        } else {
            softmax_streamed<128>(team, x, y, rows, cols);
        }
    } while (team.next());
}
