#include "common.cuh"

// These are macros so that each finding names the kernel's own line.
using Mbarrier = unsigned long long;
#define SHARED(p) "r"((unsigned)__cvta_generic_to_shared(p))
#define PTX(...) asm volatile(__VA_ARGS__ : "memory")

#define INIT(bar, count) PTX("mbarrier.init.shared.b64 [%0], %1;" ::SHARED(bar), "r"(count))
#define ARRIVE(bar) PTX("mbarrier.arrive.shared.b64 _, [%0];" ::SHARED(bar))
#define ARRIVE_AT(block, bar) PTX("{ .reg .b32 a; mapa.shared::cluster.u32 a, %0, %1; mbarrier.arrive.release.cluster.shared::cluster.b64 _, [a]; }" ::SHARED(bar), "r"(block))
#define EXPECT(bar, bytes) PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::SHARED(bar), "r"(bytes))
#define WAIT(bar, parity) PTX("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }" ::SHARED(bar), "r"(parity))
#define FENCE_PROXY() PTX("fence.proxy.async.shared::cta;" ::)

#define COPY(to, from, bytes) PTX("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::SHARED(to), "l"(from), "r"(bytes))
#define BULK_LOAD(to, from, bytes, bar) PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::SHARED(to), "l"(from), "r"(bytes), SHARED(bar))
#define BULK_STORE(to, from, bytes) PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;" ::"l"(to), SHARED(from), "r"(bytes))
#define BULK_WAIT(groups) PTX("cp.async.bulk.wait_group %0;" ::"n"(groups))
#define BULK_WAIT_READ(groups) PTX("cp.async.bulk.wait_group.read %0;" ::"n"(groups))

__device__ inline void cluster_sync() {
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
}
