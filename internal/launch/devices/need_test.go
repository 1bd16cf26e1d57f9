package devices_test

import (
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/launch/devices"
)

func TestNeeds(t *testing.T) {
	t4 := result.Device{ID: "cuda:0", Arch: 75, Memory: 15 << 30}
	for text, want := range map[string]string{
		"sm_75": "", " SM70\r": "", "15GiB": "", "16 gb": "", "512MiB": "",
		"sm_75a":   "",
		"sm_70a":   "needs a GPU with sm_70a: cuda:0 is sm_75",
		"sm_90":    "needs a GPU with sm_90 or later: cuda:0 is sm_75",
		"bfloat16": "needs a GPU with bfloat16 (sm_80 or later): cuda:0 is sm_75",
		"15.5GiB":  "needs a GPU with 15.5GiB of memory: cuda:0 has 15.0 GiB",
	} {
		if need, err := devices.ParseNeed(text); err != nil || need.Lack(t4) != want {
			t.Errorf("%q: got %q, %v", text, need.Lack(t4), err)
		}
	}
	for _, text := range []string{"", "sm_9", "90", "float16", "-1GiB", "GiB"} {
		if _, err := devices.ParseNeed(text); err == nil {
			t.Errorf("%q was taken for a capability", text)
		}
	}
}

func TestAPoolStandsAloneOrWithTheEmulator(t *testing.T) {
	for list, valid := range map[string]bool{"CUDA:ALL": true, "emu,cuda:all": true, "cuda:all,cuda:1": false, "cuda,cuda:all": false, "auto,cuda:all": false} {
		if _, err := devices.Select(list); (err == nil) != valid {
			t.Errorf("%s: got %v", list, err)
		}
	}
}

func FuzzParseNeed(f *testing.F) {
	f.Add("sm_90")
	f.Add("1.5 GiB")
	f.Fuzz(func(t *testing.T, text string) {
		if need, err := devices.ParseNeed(text); err == nil && need.Lack(result.Device{Arch: 999}) != "" && need.Lack(result.Device{}) == "" {
			t.Errorf("a later GPU lacks %q, and an earlier one does not", text)
		}
	})
}
