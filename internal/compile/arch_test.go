package compile

import "testing"

func TestHoppersOwnInstructionsChooseSM90a(t *testing.T) {
	const wgmma = `asm("wgmma.fence.sync.aligned;");`
	for _, test := range []struct {
		request    Request
		code, want string
	}{
		{Request{}, wgmma, "compute_90a"},
		{Request{Arch: 90}, `asm("setmaxnreg.dec.sync.aligned.u32 24;");`, "compute_90a"},
		{Request{Arch: 90}, "#ifdef __CUDA_ARCH_FEAT_SM90_ALL", "compute_90a"},
		{Request{Arch: 90}, "int uses_wgmma;", "compute_90"},
		{Request{Arch: 90, ExactArch: true}, wgmma, "compute_90"},
		{Request{Arch: 80}, wgmma, "compute_80"},
	} {
		if got := architecture(test.request, test.code); got != test.want {
			t.Errorf("%+v and %s give %s, want %s", test.request, test.code, got, test.want)
		}
	}
}
