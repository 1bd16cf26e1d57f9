// Package view shows parts of a result: on a console, in notebooks, and for the formats of package reporters.
//
// A View is a fragment of HTML with no script, and the same in plain text. The HTML needs Style, and an ancestor
// of the class "kspec". It takes its text colour from the page and tints the page's own background, so it suits any theme.
package view

import (
	_ "embed"
	"html/template"
	"slices"
	"strings"
	"sync"

	"github.com/kspec-go/kspec/internal/plain"
)

// View is one thing to look at. The zero value shows nothing.
type View struct {
	HTML template.HTML
	// Text has no control characters but tabs and line ends, and does not end with a line end.
	Text string
}

var (
	//go:embed style.css
	style string
	//go:embed views.html
	markup    string
	templates = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(template.FuncMap{"words": strings.Fields}).Parse(markup))
	})
)

// Style is the style sheet of all views.
func Style() template.CSS { return template.CSS(style) }

// Standalone is the view's HTML with its style, for a page that knows nothing of kspec.
func (v View) Standalone() string {
	return "<style>" + style + `</style><div class="kspec">` + string(v.HTML) + "</div>"
}

// Stack puts views one below another.
func Stack(views ...View) View { return join("stack", views) }

// Beside puts views side by side, where there is room.
func Beside(views ...View) View { return join("beside", views) }

func join(name string, views []View) View {
	views = slices.DeleteFunc(slices.Clone(views), func(v View) bool { return v == View{} })
	if len(views) == 0 {
		return View{}
	}
	texts := make([]string, len(views))
	for i, v := range views {
		texts[i] = v.Text
	}
	return draw(name, views, strings.Join(texts, "\n\n"))
}

// Text shows text as it is, in a fixed width.
func Text(text string) View {
	if text = strings.TrimRight(text, "\r\n"); text == "" {
		return View{}
	}
	return draw("text", text, text)
}

// Plot shows an SVG picture that kspec has drawn, and in plain text only its caption.
func Plot(svg template.HTML, caption string) View {
	return draw("plot", map[string]any{"SVG": svg, "Caption": caption}, "(plot: "+caption+")")
}

// Note is a faint line.
func Note(text string) View { return draw("note", text, text) }

// Titled puts a title above a view.
func Titled(title string, body View) View {
	if body == (View{}) {
		return body
	}
	return draw("titled", map[string]any{"Title": title, "Body": body}, title+"\n"+indent(body.Text))
}

// Folded hides a view behind its title until that is clicked.
func Folded(title string, body View) View {
	if body == (View{}) {
		return body
	}
	return draw("folded", map[string]any{"Title": title, "Body": body}, title+"\n"+indent(body.Text))
}

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }

// draw is the one place where a view is made, so that none can forget to escape.
func draw(name string, data any, text string) View {
	var html strings.Builder
	if err := templates().ExecuteTemplate(&html, name, data); err != nil {
		panic(err) // The templates and the types of their data are ours.
	}
	return View{HTML: template.HTML(plain.Text(html.String())), Text: strings.TrimRight(plain.Text(text), "\n")}
}
