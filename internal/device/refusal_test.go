package device_test

import (
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/ptx"
)

func TestLaunchesBeyondTheArchitectureAreRefused(t *testing.T) {
	const static = ".entry k() { .shared .b8 s[65536]; st.shared.u8 [s], 0; }"
	h100 := device.Info{Arch: 90, SharedPerBlock: 227 << 10}
	for _, c := range []struct {
		text            string
		arch            int
		shared, cluster int64
		want            string
	}{
		{"sm_86 .entry k() {}", 0, 200000, 1, ""},
		{"sm_86 .entry k() {}", 86, 200000, 1, "sm_86 has 101376"},
		{"sm_80 .entry k() {}", 80, 163 << 10, 1, ""},
		{"sm_75 .entry k() {}", 75, 64<<10 + 1, 1, "sm_75 has 65536"},
		{"sm_80 .entry k() {}", 80, 0, 2, "clusters need sm_90"},
		{"sm_90 .entry k() .maxclusterrank 2 {}", 0, 0, 2, ""},
		{"sm_90 .entry k() .maxclusterrank 2 {}", 0, 0, 4, "launch bounds allow 2"},
		{"sm_90 " + static, 0, 0, 1, "static shared memory"},
		{"sm_90a " + static, 0, 0, 1, ""},
		{"sm_90a " + static, 0, 200000, 1, "65536 static and 200000 dynamic"},
		{"sm_90 .const .b8 a[65536]; .entry k() {}", 0, 0, 1, ""},
		{"sm_90 .const .b8 a[40000], b[40000]; .entry k() {}", 0, 0, 1, "80000 bytes of constant memory"},
		{"sm_90 .entry k(.param .b8 p[40000]) {}", 0, 0, 1, "40000 bytes of parameters"},
	} {
		module, err := ptx.Parse("k.ptx", ".version 8.5 .target "+c.text)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if f := device.Refusal(device.Limited(h100, c.arch), &device.Launch{
			Module: module, Entry: module.Entries()[0], Shared: c.shared,
			Grid: device.Dim3{4, 1, 1}, Block: device.Dim3{32, 1, 1}, Cluster: device.Dim3{c.cluster, 1, 1},
		}); f != nil {
			got = f.Message
		}
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
