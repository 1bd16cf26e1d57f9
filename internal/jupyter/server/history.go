package server

import (
	"regexp"
	"slices"
	"strings"
)

// sessionNumber is that of the only session whose history we have. Requests may also call it 0.
const sessionNumber = 1

type entry struct {
	count  int
	input  string
	output *string
}

// history has the cells that this process has run.
type history []entry

type historyRequest struct {
	Access         string `json:"hist_access_type"`
	Output, Unique bool
	Session, Start int
	Stop, N        *int
	Pattern        string
}

func (h history) find(request historyRequest) object {
	found := slices.Clone(h)
	switch request.Access {
	case "range":
		found = slices.DeleteFunc(found, func(e entry) bool {
			return request.Session != 0 && request.Session != sessionNumber ||
				e.count < request.Start || request.Stop != nil && *request.Stop > 0 && e.count >= *request.Stop
		})
	case "search":
		found = found.search(request.Pattern, request.Unique)
	}
	if request.N != nil && request.Access != "range" {
		found = found[len(found)-min(max(*request.N, 0), len(found)):]
	}
	rows := [][]any{}
	for _, e := range found {
		var text any = e.input
		if request.Output {
			text = []any{e.input, e.output}
		}
		rows = append(rows, []any{sessionNumber, e.count, text})
	}
	return object{"history": rows}
}

// search takes a pattern with * and ?. Of equal inputs, unique keeps the latest.
func (h history) search(pattern string, unique bool) (found history) {
	if pattern == "" {
		pattern = "*"
	}
	glob := regexp.MustCompile(`(?s)^` + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern)) + `$`)
	seen := map[string]bool{}
	for _, e := range slices.Backward(h) {
		if glob.MatchString(e.input) && !seen[e.input] {
			found, seen[e.input] = append(found, e), unique
		}
	}
	slices.Reverse(found)
	return found
}
