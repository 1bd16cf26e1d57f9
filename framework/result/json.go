package result

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// Number is a float64 that survives JSON: NaN and the infinities are the strings "NaN", "+Inf" and "-Inf".
type Number float64

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) {
	if f := float64(n); math.IsNaN(f) || math.IsInf(f, 0) {
		return json.Marshal(fmt.Sprint(f))
	}
	return json.Marshal(float64(n))
}

// UnmarshalJSON implements json.Unmarshaler.
func (n *Number) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	f, err := strconv.ParseFloat(string(bytes.Trim(data, `"`)), 64)
	if err != nil {
		return fmt.Errorf("%s is not a number", data)
	}
	*n = Number(f)
	return nil
}

type plainReport Report

type document struct {
	Schema int `json:"schema"`
	plainReport
}

// MarshalJSON adds the schema, and writes the lists of cases and findings as [] where they are empty.
func (r Report) MarshalJSON() ([]byte, error) {
	r.Cases = append([]Case{}, r.Cases...)
	for i := range r.Cases {
		if r.Cases[i].Findings == nil {
			r.Cases[i].Findings = []Finding{}
		}
	}
	return json.Marshal(document{schema, plainReport(r)})
}

// UnmarshalJSON refuses other schemas, and statuses that it does not know.
func (r *Report) UnmarshalJSON(data []byte) error {
	var doc document
	err := json.Unmarshal(data, &doc)
	switch {
	case doc.Schema > schema:
		return fmt.Errorf("the results have schema %d, but this kspec reads only %d; update it", doc.Schema, schema)
	case err != nil:
		return err
	case doc.Schema != schema:
		return errors.New(`these are not kspec's results: "schema" is missing`)
	}
	for _, c := range doc.Cases {
		if c.Status != Pass && c.Status != Fail && c.Status != Skip && c.Status != Error {
			return fmt.Errorf("case %q has the unknown status %q", c.Name, c.Status)
		}
	}
	*r = Report(doc.plainReport)
	return nil
}
