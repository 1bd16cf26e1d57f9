// A device library: functions for kernels to call, and no kernel. It stands in for libdevice in ffs.cu.

extern "C" __device__ int __nv_ffs(int bits) {
    // Subtracting 1 flips the lowest set bit and the zeros below it, and no others.
    return bits == 0 ? 0 : __popc(unsigned(bits) ^ (unsigned(bits) - 1));
}
