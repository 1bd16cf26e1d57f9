package proof_test

import "github.com/kspec-go/kspec/fixtures"

// writtenShapes has the sizes at which the operations that are written as formulae are tried, by kernel.
var writtenShapes = map[string][]fixtures.Shape{
	"attention":      {{2, 4, 2, 3, 8, 19}, {2, 1, 1, 1, 4, 300}},
	"rope":           {{5, 3, 22}},
	"batched_matmul": {{3, 5, 7, 35}, {1, 2, 3, 600}},
	"scaled_matmul":  {{5, 7, 35}, {2, 3, 600}},
	"topk":           {{3, 1, 1}, {3, 9, 70}},

	"cross_entropy": shortRows, "cumsum": shortRows, "add_rmsnorm": shortRows, "softmax_backward": shortRows,
	"layernorm_backward": shortRows, "rmsnorm_backward": shortRows, "absmax": shortRows, "argmax": shortRows,
}

var shortRows = []fixtures.Shape{{33, 1}, {33, 17}, {4, 700}}

var toFP8 = []string{"absmax_int8 => absmax_fp8", "signed char => __nv_fp8_e4m3", "127 => 448", "rintf( => ("}

var honestWritten = []kernel{
	k("attention", f32, "online, fast math", fastMath),
	k("attention", f32, "causal, in a window", set+"causal=1", set+"window=5"),
	k("attention", bf16, "a stored query and stored weights", "float(q[row * dim + e]) * scale => float(T(float(q[row * dim + e]) * scale))",
		"+ weight * => + float(T(weight)) *"),
	k("attention", f16, "its own scale", "keys,scale, => keys,", "float scale, => ", "* scale * => * rsqrtf(dim) *"),
	k("cross_entropy", f32, "online, fast math", fastMath),
	k("cross_entropy", bf16, "online"),
	k("rope", f32, "in place"),
	k("rope", bf16, "stored products", "u * c - => float(T(u * c)) -"),
	k("cumsum", f32, "by shuffles"),
	k("cumsum", f16, "by shuffles"),
	k("add_rmsnorm", f32, "fast math", fastMath),
	k("add_rmsnorm", f16, "reads the sum back"),
	k("softmax_backward", f32, "as written"),
	k("softmax_backward", bf16, "as written"),
	k("layernorm_backward", f32, "atomics"),
	k("layernorm_backward", bf16, "atomics"),
	k("rmsnorm_backward", f32, "multiplied out"),
	k("batched_matmul", f32, "in place"),
	k("scaled_matmul", bf16, "e4m3"),
	k("scaled_matmul", f16, "int8", "args=a,b, => args=a:int8,b:int8,", "= __nv_fp8_e4m3 => = signed char"),
	k("absmax", f16, "by a reciprocal"),
	k("absmax", f32, "to e4m3", toFP8...),
	k("argmax", bf16, "the last at a tie"),
	k("argmax", f32, "the first at a tie", ">= float => > float"),
	k("topk", f16, "the last at a tie"),
	k("topk", f32, "the least first, when it says so", "index[place] => index[k - 1 - place]", set+"unsorted=1"),
}

var wrongWritten = []kernel{
	k("attention", f32, "weights in float16", "+ weight * => + float(half(weight)) *"),
	k("attention", f32, "no maximum", "fmaxf(top, score) => 0"),
	k("attention", bf16, "heads grouped by remainder", "h / (heads / kv_heads) => h % kv_heads"),
	k("attention", bf16, "a window one too wide", "window + 1 => window"),
	k("attention", bf16, "a scale 5% off, with stored weights", "* scale * => * scale * 1.05f *", "+ weight * => + float(T(weight)) *"),
	k("attention", f16, "causal from the first key", "own = i + n - queries => own = min(i, n - 1)"),
	k("attention", f16, "lse in base 2", "logf(sum) => log2f(sum)"),
	k("cross_entropy", f32, "an eps in the logarithm", "logf(sum) => logf(sum + 1e-4f)"),
	k("cross_entropy", bf16, "an unscaled target", "- scale * float => - float"),
	k("rope", f32, "a sine in float16", "s = sines[t * pairs + p] => s = half(sines[t * pairs + p])"),
	k("rope", bf16, "turns the other way", "u * c - v * s => u * c + v * s"),
	k("cumsum", f32, "a carry in float16", "sum += carry => sum += float(half(carry))"),
	k("cumsum", f16, "a carry that lacks a term", "sum, 31) => sum, c > 600 ? 30 : 31)"),
	k("add_rmsnorm", f16, "divides by cols-1", "squares / cols => squares / max(cols - 1, 1)"),
	k("add_rmsnorm", f16, "a mean square in float16", "squares / cols => float(T(squares / cols))"),
	k("softmax_backward", f32, "a dot product in float16", "- dot) => - float(half(dot)))"),
	k("layernorm_backward", bf16, "divides by cols-1", "normal * along => normal * along * cols / max(cols - 1, 1)"),
	k("layernorm_backward", f32, "a bias gradient in float16", "dbias + c, float(dy[c]) => dbias + c, float(half(dy[c]))"),
	k("rmsnorm_backward", f32, "pads the row", "along / cols => along / (cols > 512 ? cols + 1 : cols)"),
	k("batched_matmul", f16, "one b for all", "(p * k + l) => (1LL * l)"),
	k("batched_matmul", f32, "operands in float16", "sum += float(a[(p * m + i) * k + l]) => sum += float(half(a[(p * m + i) * k + l]))"),
	k("scaled_matmul", bf16, "scales the bias", "sum) + float(bias[j]) => sum + float(bias[j]))"),
	k("absmax", f16, "truncates", "rintf( => truncf("),
	k("absmax", f32, "divides by 127.5", "top / kTop => top / 127.5f"),
	k("absmax", f32, "e4m3 with the range of another format", append(toFP8, "448 => 240")...),
	k("argmax", f32, "compares in float16", "float(x[c]) >= float(x[best]) => half(x[c]) >= half(x[best])"),
	k("topk", f32, "repeats a column at a tie", "index[place] = c => { int same = 0; while (x[same] != x[c]) same++; index[place] = same; }"),
	k("topk", f32, "the least first", "index[place] => index[k - 1 - place]"),
}
