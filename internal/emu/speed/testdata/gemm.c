// The scalar loop that the emulator is timed against: c = a b^T. Both factors are read in order, as suits a CPU best.
// They are N by N. It reads them from standard input, and writes the product and then its own seconds of CPU time.
#include <stdio.h>
#include <time.h>

static float a[N][N], b[N][N], c[N][N];

int main(void) {
    if (fread(a, sizeof a, 1, stdin) != 1 || fread(b, sizeof b, 1, stdin) != 1) return 1;
    const clock_t start = clock();
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            float sum = 0;
            for (int k = 0; k < N; k++) sum += a[i][k] * b[j][k];
            c[i][j] = sum;
        }
    const float seconds = (float)(clock() - start) / CLOCKS_PER_SEC;
    return fwrite(c, sizeof c, 1, stdout) != 1 || fwrite(&seconds, sizeof seconds, 1, stdout) != 1;
}
