package trial

import (
	"context"

	"github.com/kspec-go/kspec/internal/device"
)

// Scout has the emulator guess at what the blocks of a trial do, in up to MaxWork steps. The verdict judges nothing,
// and has a Sketch unless there is no guess.
func (r *Runner) Scout(ctx context.Context, t Trial, how device.Scouting) *Verdict {
	v := &Verdict{Trial: t}
	if v.Kernel, v.Err = r.Kernel(t); v.Err != nil {
		return v
	}
	buffers := map[string]any{}
	for _, o := range r.Space.operands {
		buffers[o.name] = sparseBuffer(o, r.Space.view(t, o), fillUnwritten)
	}
	_, v.Err = r.launch(ctx, v, buffers, device.Emulation{Scout: how})
	return v
}
