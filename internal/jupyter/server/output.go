package server

import (
	"crypto/rand"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kspec-go/kspec/internal/jupyter/session"
	"github.com/kspec-go/kspec/internal/view"
)

const (
	// redrawEvery keeps the bar from flooding a client, and a cell that is quicker than this has none.
	redrawEvery = 200 * time.Millisecond
	// renewEvery is well within the time after which a bar says that its cell has stopped.
	renewEvery = 2 * time.Second
)

// output broadcasts what one cell shows.
type output struct {
	publish func(kind string, content object)
	count   int
	// value is the text of the cell's result, for the history.
	value *string

	progress atomic.Pointer[progress]
	barID    string
}

type progress struct {
	done  float64
	label string
}

func (o *output) Emit(item session.Item) {
	if item.Type == session.ExecuteResult {
		o.value = &item.View.Text
	}
	o.publish(item.Type, item.Content(o.count))
}

func (o *output) Progress(done float64, label string) { o.progress.Store(&progress{done, label}) }

// showProgress keeps the bar up to date. Its end leaves the cell's time in the bar's place, since an output cannot be taken back.
func (o *output) showProgress() (end func()) {
	started, stop := time.Now(), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		var shown *progress
		var drawn time.Time
		for ticks := time.Tick(redrawEvery); ; {
			select {
			case <-stop:
				return
			case now := <-ticks:
				if p := o.progress.Load(); p != nil && (p != shown || now.Sub(drawn) >= renewEvery) {
					o.drawBar(view.Progress(p.done, fmt.Sprintf("%s (%.0f s)", p.label, now.Sub(started).Seconds())))
					shown, drawn = p, now
				}
			}
		}
	})
	return func() {
		close(stop)
		if drawing.Wait(); o.barID != "" {
			o.drawBar(view.Note(fmt.Sprintf("ran for %.1f s", time.Since(started).Seconds())))
		}
	}
}

func (o *output) drawBar(bar view.View) {
	kind := "update_display_data"
	if o.barID == "" {
		kind, o.barID = session.DisplayData, rand.Text()
	}
	content := session.Item{Type: session.DisplayData, View: bar}.Content(o.count)
	content["transient"] = object{"display_id": o.barID}
	o.publish(kind, content)
}
