// kspec: op=layernorm_backward args=dy,x,weight,mean,rstd,old_dweight:float32,old_dbias:float32,dx,rows,cols
//   inplace=old_dweight,old_dbias grid=cdiv(rows,32) block=32
extern "C" __global__ void layernorm_backward(const T* dy, const T* x, const T* weight, const float* mean, const float* rstd,
                                              float* dweight, float* dbias, T* dx, int rows, int cols) {
    const long long r = blockIdx.x * 32LL + threadIdx.x;
    if (r >= rows) return;
    dy += r * cols, x += r * cols, dx += r * cols;
    float plain = 0, along = 0;
    for (int c = 0; c < cols; c++) {
        const float normal = (float(x[c]) - mean[r]) * rstd[r], g = float(dy[c]) * float(weight[c]);
        plain += g, along += g * normal;
        atomicAdd(dweight + c, float(dy[c]) * normal);
        atomicAdd(dbias + c, float(dy[c]));
    }
    for (int c = 0; c < cols; c++) {
        const float normal = (float(x[c]) - mean[r]) * rstd[r], g = float(dy[c]) * float(weight[c]);
        dx[c] = T(rstd[r] / cols * (cols * g - plain - normal * along));
    }
}
