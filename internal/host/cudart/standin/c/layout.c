// kspec reads this from the debugging information, since the fields differ from toolkit to toolkit.
#include <cuda_runtime_api.h>

struct cudaDeviceProp properties;
char version[CUDART_VERSION];
