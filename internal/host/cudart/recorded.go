package cudart

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
)

// recordedText is what testdata/describe.cu printed on a GPU.
//
//go:embed recorded.txt
var recordedText string

// description is what CUDA says of its errors and of a device.
type description struct {
	errors     map[status]errorText
	attributes map[attribute]int64
	// properties has the elements of each field of cudaDeviceProp.
	properties map[string][]int64
}

type errorText struct{ name, message string }

var recorded = sync.OnceValue(func() *description {
	d := &description{map[status]errorText{}, map[attribute]int64{}, map[string][]int64{}}
	number := func(text string) int64 {
		value, _ := strconv.ParseInt(text, 10, 64)
		return value
	}
	for line := range strings.Lines(recordedText) {
		switch fields := strings.Fields(line); fields[0] {
		case "error":
			d.errors[status(number(fields[1]))] = errorText{fields[2], strings.Join(fields[3:], " ")}
		case "attribute":
			d.attributes[attribute(number(fields[1]))] = number(fields[2])
		case "property":
			for _, element := range fields[2:] {
				d.properties[fields[1]] = append(d.properties[fields[1]], number(element))
			}
		}
	}
	return d
})

func (d *description) errorText(s status) errorText {
	if text, isKnown := d.errors[s]; isKnown {
		return text
	}
	return errorText{"unrecognized error code", "unrecognized error code"}
}
