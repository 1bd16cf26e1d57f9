package directive_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestATensorMapClaimsOnlyWhatTheDriverTakes(t *testing.T) {
	for keys, want := range map[string]string{
		"args=tensormap(a,box=[8,8]),b,y":                                     "k%4==0",
		"args=TensorMap( a:half , Box = [8,8] ),tensor_map(b,box=[8,8]),y":    "k%8==0&&n%4==0",
		"args={tensormap(a,box=[8,8],fill=NaN),b},y where=m<9||n<9":           "(m<9||n<9)&&k%4==0",
		"args=tensormap(a,box=[8,8]),b,y where=k%4==0&&m<9":                   "k%4==0&&m<9",
		"args=tensormap(a,box=[8,8]),b,y,a.stride0":                           "a.stride1==1&&a.stride0%4==0&&a.offset%4==0",
		"args=tensormap(a,box=[1,8,8],shape=[k/8,m,8],strides=[8,k+0,1]),b,y": "(k+0)%4==0",
		"args=tensormap(a,box=8,shape=m*k),b,y where=m>0":                     "m>0",
	} {
		d, err := fitted("op=matmul " + keys)
		if err != nil {
			t.Errorf("%s: %v", keys, err)
		} else if got := d.Where.String(); got != want {
			t.Errorf("%s claims %s, want %s", keys, got, want)
		}
	}
}

func TestAWrongTensorMapIsExplained(t *testing.T) {
	for arg, want := range map[string]string{
		"tensormap()":                      "as in tensormap(a,box=",
		"tensormap(a)":                     "as in tensormap(a,box=",
		"tensormap(a,64,64)":               "as in tensormap(a,box=",
		"tensormap(m,box=8),a":             `unknown tensor "m"`,
		"tensormap(a,box=8,box=8)":         "has box twice",
		"tensormap(a,box=8,swizle=128)":    "did you mean swizzle",
		"tensormap(a,box=[8,BK])":          "a constant needs a value",
		"tensormap(a,box=[8,8],fill=-inf)": "unknown fill",
	} {
		if _, err := fitted("op=matmul args=b,y," + arg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", arg, err, want)
		}
	}
}

func TestClusterIsAKeyAndInCapitalsAConstant(t *testing.T) {
	d, err := fitted("op=relu args=a,y,n CLUSTER=min(n,4) cluster=[CLUSTER,2]")
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(d.Cluster, d.Constants[0].Name); got != "[CLUSTER 2]CLUSTER" {
		t.Errorf("got %s", got)
	}
}
