package search

import (
	"fmt"
	"strings"
	"testing"
)

func TestRolesComeFromUse(t *testing.T) {
	const attention = "a[heads,queries,dim] b[keys,kv_heads,dim] where=heads%kv_heads==0 grid=[queries,heads] shared=keys/64 "
	const scores = "p[h,i,j] = softmax(j, sum(d, a[h,i,d]*b[j,h/(heads/kv_heads),d])) "
	for keys, want := range map[string]string{
		attention + scores + "y[h,i,d] = sum(j, p[h,i,j]*b[j,0,d])":             "keys: batch batch tiled reduced batch",
		attention + "y[heads,queries,dim] outputs=y":                            "keys: batch batch tiled reduced batch",
		"a[m,k] b[k,n] y[i,j] = sum(l, a[i,l]*b[l,j]) grid=[m,n]":               "k: batch reduced tiled",
		"a[n,cols] b[rows]:int32<n y[r,c] = a[b[r],c] grid=[rows,cols]":         "cols: batch tiled batch",
		"a[n+w-1] b[w] y[i<n] = sum(j, a[i+j]*b[j]) where=w<=16 grid=n":         "n: tiled reduced",
		"a[cols,rows] b[rows]:int32<=cols y[r] = sum(c<b[r], a[c,r]) grid=rows": "cols: reduced tiled",
	} {
		p := planOf(t, keys, 1).planner
		var roles []string
		for _, r := range p.tiles.roles {
			roles = append(roles, map[role]string{batch: "batch", tiled: "tiled", reduced: "reduced"}[r])
		}
		if got := fmt.Sprintf("%s: %s", p.space.Op.Sizes[p.finest()], strings.Join(roles, " ")); got != want {
			t.Errorf("%s: got %s, want %s", keys, got, want)
		}
	}
}
