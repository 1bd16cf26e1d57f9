package scaffold_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/scaffold"
)

func read(t testing.TB, path string) []*scaffold.Draft {
	t.Helper()
	drafts, err := scaffold.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return drafts
}

func save(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

var sources = map[string]string{
	`__global__ void softmax(float* out, const float* in, int N, int C) { blockIdx.x * blockDim.x + threadIdx.x; }`: "" +
		"op=softmax args=y,x,rows,cols grid=cdiv(rows,256) block=256 dtypes=float32",
	`__global__ void __launch_bounds__(64) soft_max(half* p, half* q, int n) { extern __shared__ float s[]; }`: "" +
		"op=softmax args=x,y,cols grid=rows block=64 shared=4096 dtypes=float16",
	`template <class E, int BLOCK> __global__ void logSoftmax(const E* x, E* y, long y_stride, long x_stride, int width, int height) {}`: "" +
		"kernel=logSoftmax<T,256> op=log_softmax args=x,y,y.stride0,x.stride0,cols,rows grid=rows block=256",
	`__global__ void rms_norm(float* o, const float* gamma, const float* src, float epsilon, int hidden) {}`: "" +
		"op=rmsnorm args=y,weight,x,eps,cols grid=rows block=256 dtypes=float32",
	`#define THREADS 64
	__global__ void softmax(const float* x, float* y, int rows, int cols) {}
	void run(int m, int n) { dim3 block(THREADS, 2); const int blocks = CEIL_DIV(m, 2);
	softmax<<<dim3(blocks), block, block.x * sizeof(float)>>>(0, 0, m, n); }`: "" +
		"op=softmax args=x,y,rows,cols grid=cdiv(rows,2) block=[64,2] shared=64*4 dtypes=float32",
	`#define BS 128
	template <class E, int B, int U> __global__ void softmax(const E* x, E* y, int cols) {}
	void run(int u) { softmax<float, BS, u><<<3, BS>>>(0, 0, 9); }`: "" +
		"kernel=softmax<T,128,?> op=softmax args=x,y,cols grid=rows block=128",
	`__global__ void gelu(const double* x, double* y, int n) { tanh(x); } int a = b; int b = a; void run() { gelu<<<8, a + b>>>(0, 0, 9); }`: "" +
		"op=gelu_tanh args=a,y,n grid=cdiv(n,256) block=256 dtypes=float64",
	`template <int BM, int BN> __global__ void sgemmTiled(int M, int N, int K, float alpha, half* A, half* B, float beta, half* C) {}`: "" +
		"kernel=sgemmTiled<?,?> op=matmul inplace=c args=m,n,k,alpha,a,b,beta,c grid=? block=? dtypes=float16",
	`__global__ void sgemm(int M, int N, int K, float alpha, const float* A, const float* B, float beta, float* C) {
	const uint x = blockIdx.x * blockDim.x + threadIdx.x, y = threadIdx.y + blockIdx.y * blockDim.y; if (x < M && y < N) {} }`: "" +
		"op=matmul inplace=c args=m,n,k,alpha,a,b,beta,c grid=[cdiv(m,16),cdiv(n,16)] block=[16,16] dtypes=float32",
	`__global__ void blur(const uint32_t* x, uint32_t* y, int w, int h, int first) {}
	void run(int w, int h) { dim3 t(32, 6); blur<<<dim3(iDivUp(w, t.x), iDivUp(h, t.y)), t, 0>>>(p, q, w, h, 0); }`: "" +
		"args=x,y,w,h,first grid=[cdiv(w,32),cdiv(h,6)] block=[32,6] dtypes=float32 outputs=? x[?]:int32<? y[?]:int32",
	`__global__ void gemm(const half* A, const half* B, half* C, int M, int N, int K) {}
	void run(int m, int n, int k) { gemm<<<dim3(CEIL_DIV(n, 16), CEIL_DIV(m, 16)), dim3(16, 16)>>>(0, 0, 0, m, n, k); }`: "" +
		"op=matmul args=a,b,y,m,n,k grid=[cdiv(n,16),cdiv(m,16)] block=[16,16] dtypes=float16",
	`__global__ void layernorm_backward(float* dx, const float* dy, const float* x, const float* mean, const float* rstd, int rows, int cols) {}`: "" +
		"args=dx,dy,x,mean,rstd,rows,cols grid=? block=? dtypes=float32 outputs=? dx[?] dy[?] x[?] mean[?] rstd[?]",
	`__global__ void softmax_backward(const float* x, float* y, Sizes sizes) {}`: "" +
		"args=x,y,{?} grid=? block=? dtypes=float32 outputs=? x[?] y[?]",
	`__global__ void join(const float* k_nope, const float* k_pe, float* y, int k_pe_row_stride, int k_pe_head_stride, float tol) {}`: "" +
		"args=k_nope,k_pe,y,k_pe.stride0,k_pe.stride1,0.5 grid=? block=? dtypes=float32 outputs=? k_nope[?] k_pe[?] y[?]",
	`__global__ void saxpy(int n, float a, const float* x, float* y) {
	int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) y[i] = a * x[i] + y[i]; }
	void run(int count) { saxpy<<<(count + 127) / 128, 128>>>(count, 2.0f, p, q); }`: "" +
		"args=n,a,x,y grid=(n+127)/128 block=128 dtypes=float32 a=2.0f inplace=y x[n] y[n]",
	`__global__ void scale_rows(const half* x, const float* factor, half* y, float* first, int cols) {
	const size_t row = blockIdx.x, start = row * cols;
	for (int c = threadIdx.x; c < cols; c += 256) y[start + c] = x[(size_t)blockIdx.x * cols + c] * factor[c];
	first[row] = y[start + c]; }`: "" +
		"args=x,factor,y,first,cols grid=blocks block=256 dtypes=float16 outputs=y,first " +
		"x[blocks,cols] factor[cols]:float32 y[blocks,cols] first[blocks]:float32",
	`__global__ void embed(float* out, const long long* token, const float* table, int B, int S, int C) {
	int i = blockIdx.x * blockDim.x + threadIdx.x; int all = B * S * C;
	if (i < all) { int s = i / C % S; int c = i % C; out[i] = table[token[b * S + s] * C + c] + table[b * C + c]; } }`: "" +
		"args=out,token,table,B,S,C grid=cdiv(B*S*C,256) block=256 dtypes=float32 outputs=out out[B,S,C] token[?,S]:int64<? table[?,C]",
	`__global__ void column_sums(float* sums, const float* x, int rows, int cols) {
	int c = blockIdx.x * blockDim.x + threadIdx.x; if (c >= cols) return;
	for (int r = 0; r < rows; r++) sums[c] += x[r * cols + c]; }`: "" +
		"args=sums,x,rows,cols grid=cdiv(cols,256) block=256 dtypes=float32 inplace=sums sums[cols] x[rows,cols]",
	`__global__ void encode(float* out, const int* token, const float* table, int B, int S, int C) { f(out, token, table); }
	void run(int B, int S, int C) { const size_t bytes = B * S * C * sizeof(float);
	CHECK(cudaMalloc((void**)&d_out, bytes)); cudaMalloc(&d_token, sizeof(int) * B * S);
	encode<<<ceil_div(B * S * C, 64), 64>>>(d_out, d_token, d_table, B, S, C); }`: "" +
		"args=out,token,table,B,S,C grid=cdiv(B*S*C,64) block=64 dtypes=float32 outputs=out out[B,S,C] token[B,S]:int32<? table[?]",
}

func TestDraftsFromSource(t *testing.T) {
	for source, want := range sources {
		path := save(t, "k.cu", "\uFEFF"+strings.ReplaceAll(source, "\n", "\r\n"))
		d := read(t, path)[0]
		if d.Directive() != want {
			t.Errorf("%s\n got %s\nwant %s", source, d.Directive(), want)
		}
		if _, err := check.List(path, check.Options{Set: []string{d.Directive()}}); (err == nil) != d.IsComplete() {
			t.Errorf("%s: complete is %v, and reading it gives %v", d.Directive(), d.IsComplete(), err)
		}
	}
}

func TestAnUnknownBlockSaysWhetherThereIsALaunch(t *testing.T) {
	const kernel = "__global__ void count(const float* x, float* y, int n) {}\n"
	for host, want := range map[string]string{
		"": "the file does not launch the kernel",
		"void run() { count<<<3, wide ? 512 : 256>>>(p, q, 9); }": "could not be worked out from the launch on line 2",
	} {
		if text := scaffold.Text(read(t, save(t, "k.cu", kernel+host))); !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func TestDraftsFromCompiledFiles(t *testing.T) {
	const strided = "op=softmax args=y,x,x.stride0,y.stride0,rows,cols,null,null grid=min(rows,sms) block=256 shared=4128 dtypes=float32 " +
		"where=cols<=1024&&y.offset*itemsize%16==0&&x.offset*itemsize%16==0"
	for path, want := range map[string]string{
		"testdata/nvcc.ptx":               "op=softmax args=y,x,rows,cols grid=rows block=256 dtypes=float32",
		"testdata/triton/any-size":        strided,
		"testdata/triton/multiples-of-16": strided + "&&x.stride0%16==0&&y.stride0%16==0&&rows%16==0&&cols%16==0",
		"testdata/triton/one-row":         "op=softmax args=x,y,cols,null,null grid=rows block=64 shared=8 dtypes=float32 where=cols<=256&&cols%16==0&&rows==1",
		"testdata/triton/tiles/softmax_tile.ptx": "op=softmax args=x,y,rows,cols,null,null grid=cdiv(rows,4) block=128 shared=32 dtypes=bfloat16 " +
			"where=cols<=512&&rows%16==0&&cols%16==0",
	} {
		if got := read(t, path)[0].Directive(); got != want {
			t.Errorf("%s\n got %s\nwant %s", path, got, want)
		}
	}
	if text := scaffold.Text(read(t, "../launch/cubin/testdata/scale.cubin")); !strings.Contains(text, "scale(float const*, float*, int, float, Shift)") {
		t.Errorf("the cubin's kernel is not in:\n%s", text)
	}
}

func run(t *testing.T, file string, set ...string) result.Case {
	t.Helper()
	cases, err := check.List(file, check.Options{Seed: 1, Set: set, Inputs: []fixtures.Family{fixtures.Normal}})
	if err != nil {
		t.Fatal(err)
	}
	return cases[0].Run(t.Context(), []device.Device{emu.New(emu.Config{})})[0]
}

func TestTritonsProgramsMayBeClusters(t *testing.T) {
	d := read(t, "testdata/triton-clusters")[0]
	if got := run(t, d.File, d.Directive()+" where=n<=4096"); got.Status != result.Pass || !strings.Contains(d.Directive(), "grid=cdiv(n,1024)*2") {
		t.Errorf("%s: %s %s %v", d.Directive(), got.Status, got.Reason, got.Findings)
	}
}

func TestTritonsCachePassesOnlyWithinItsSpecialisations(t *testing.T) {
	drafts := read(t, "testdata/triton")
	if len(drafts) != 5 {
		t.Fatalf("got %d kernels, want 5", len(drafts))
	}
	for _, d := range drafts {
		// The draft ends in where, and few rows keep the test quick.
		if got := run(t, d.File, d.Directive()+"&&rows<=16"); got.Status != result.Pass {
			t.Errorf("%s: %s %s %v", d.File, got.Status, got.Reason, got.Findings)
		}
	}
	d := read(t, "testdata/triton/multiples-of-16")[0]
	if got := run(t, d.File, d.Directive(), "where=cols<=1024"); got.Status != result.Fail {
		t.Errorf("without its multiples of 16: %s", got.Status)
	}
}

func TestACacheWithoutItsSourceSaysWhatItCannotKnow(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "a", "b")
	if err := os.CopyFS(folder, os.DirFS("testdata/triton/one-row")); err != nil {
		t.Fatal(err)
	}
	if text := scaffold.Text(read(t, folder)); strings.Contains(text, "rows==1") || !strings.Contains(text, "kernels.py.txt was not found") {
		t.Errorf("got:\n%s", text)
	}
}

func TestRefusals(t *testing.T) {
	for want, path := range map[string]string{
		"defines no kernel": save(t, "k.cu", "int main() {}"), "UTF-16": save(t, "k.cu", "\xff\xfei\x00"),
		"not of Triton's cache": t.TempDir(), "not a cubin": save(t, "k.cubin", "text"), "absent.cu": "absent.cu",
	} {
		if _, err := scaffold.Read(path); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// The suite is built inside this module, under a name that ./... passes over.
func TestTheSuiteRuns(t *testing.T) {
	folder, err := os.MkdirTemp("testdata", "suite")
	if err != nil {
		t.Fatal(err)
	}
	folder, _ = filepath.Abs(folder)
	defer os.RemoveAll(folder)
	t.Chdir(folder)
	vague := read(t, save(t, "k.cu", "__global__ void k(float* y) {}"))
	source, err := scaffold.Suite(append(read(t, "../triton/one-row"), vague...))
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("kernels_test.go", []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KSPEC_DEVICE", "emu")
	t.Setenv("KSPEC_OUT", t.TempDir())
	output, err := exec.CommandContext(t.Context(), "go", "test", "-count=1", "-v", ".", "-ginkgo.no-color").CombinedOutput()
	if err != nil || !strings.Contains(string(output), "1 Passed | 0 Failed | 1 Pending") {
		t.Errorf("%v\n%s\n%s", err, output, source)
	}
}

func FuzzRead(f *testing.F) {
	for source := range sources {
		f.Add(source)
	}
	ttir, _ := os.ReadFile("testdata/triton/unit-strides/softmax_2d.ttir")
	f.Add(string(ttir))
	folder := f.TempDir()
	if err := os.CopyFS(folder, os.DirFS("testdata/triton/unit-strides")); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(filepath.Join(folder, "softmax_2d.ttir"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		for _, path := range []string{folder, save(t, "k.cu", text)} {
			drafts, _ := scaffold.Read(path)
			if _, err := scaffold.Suite(drafts); err != nil {
				t.Error(err)
			}
		}
	})
}
