package server

import (
	"crypto/rand"
	"fmt"
	"time"

	"github.com/kspec-go/kspec/internal/jupyter/session"
	"github.com/kspec-go/kspec/internal/view"
)

// redrawEvery keeps the bar from flooding a client, and a cell that is quicker than this has none.
const redrawEvery = 200 * time.Millisecond

// output broadcasts what one cell shows.
type output struct {
	publish func(kind string, content object)
	count   int
	// value is the text of the cell's result, for the history.
	value *string

	started, drawn time.Time
	barID          string
}

func (o *output) Emit(item session.Item) {
	if item.Type == session.ExecuteResult {
		o.value = &item.View.Text
	}
	o.publish(item.Type, item.Content(o.count))
}

func (o *output) Progress(done float64, label string) {
	if time.Since(o.started) >= redrawEvery && time.Since(o.drawn) >= redrawEvery {
		o.drawBar(view.Progress(done, label))
	}
}

// endProgress leaves the cell's time in the bar's place, since an output cannot be taken back.
func (o *output) endProgress() {
	if o.barID != "" {
		o.drawBar(view.Note(fmt.Sprintf("ran for %.1f s", time.Since(o.started).Seconds())))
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
	o.drawn = time.Now()
}
