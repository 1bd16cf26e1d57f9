package result_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
)

var update = flag.Bool("update", false, "rewrite the JSON Schema from the types")

const (
	schemaPath = "../../docs/results.schema.json"
	manualPath = "../../docs/results.md"
)

type object = map[string]any

// definitions has the schema of each named type, by its name.
type definitions map[string]object

func (d definitions) of(t reflect.Type) object {
	if d[t.Name()] == nil && t.Kind() == reflect.Struct {
		d[t.Name()] = d.fields(t)
	}
	switch kind := t.Kind(); {
	case d[t.Name()] != nil:
		return object{"$ref": "#/$defs/" + t.Name()}
	case kind == reflect.Pointer:
		return d.of(t.Elem())
	case kind == reflect.Slice || kind == reflect.Array:
		return object{"type": "array", "items": d.of(t.Elem())}
	case kind == reflect.Map:
		return object{"type": "object", "additionalProperties": d.of(t.Elem())}
	case kind == reflect.String:
		return object{"type": "string"}
	case kind == reflect.Bool:
		return object{"type": "boolean"}
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return object{"type": "integer"}
	}
	panic(fmt.Sprintf("%s has no schema; a float must be a Number, to survive NaN", t))
}

func (d definitions) fields(t reflect.Type) object {
	properties, required := object{}, []string{}
	for _, field := range reflect.VisibleFields(t) {
		name, omitted, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous || !field.IsExported() || name == "-" {
			continue
		}
		if properties[name] = d.of(field.Type); omitted == "" {
			required = append(required, name)
		}
	}
	return object{"type": "object", "properties": properties, "required": required}
}

func schemaOfTypes() (object, definitions) {
	defined := definitions{
		"Number": {"oneOf": []object{{"type": "number"}, {"enum": []string{"NaN", "+Inf", "-Inf"}}}},
		"Status": {"enum": []result.Status{result.Pass, result.Fail, result.Skip, result.Error}},
	}
	schema := defined.fields(reflect.TypeFor[result.Report]())
	schema["properties"].(object)["schema"] = object{"const": 1}
	maps.Copy(schema, object{
		"$schema":     "https://json-schema.org/draft/2020-12/schema",
		"title":       "kspec results",
		"description": "results.md explains each field. Within a schema, fields are only added.",
		"required":    append([]string{"schema"}, schema["required"].([]string)...),
		"$defs":       defined,
	})
	return schema, defined
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestTheSchemaAgreesWithTheTypes(t *testing.T) {
	schema, _ := schemaOfTypes()
	want, err := json.MarshalIndent(schema, "", " ")
	if want = append(want, '\n'); err == nil && *update {
		err = os.WriteFile(schemaPath, want, 0o644)
	}
	if err != nil || string(read(t, schemaPath)) != string(want) {
		t.Errorf("%s is stale (%v); run `go test ./framework/result -update`", schemaPath, err)
	}
}

func TestTheManualHasEveryField(t *testing.T) {
	schema, defined := schemaOfTypes()
	manual := string(read(t, manualPath))
	defined["Report"] = schema
	for owner, definition := range defined {
		properties, _ := definition["properties"].(object)
		for name := range properties {
			if !strings.Contains(manual, "`"+name+"`") {
				t.Errorf("%s lacks `%s`, of %s", manualPath, name, owner)
			}
		}
	}
}

// testdata/schema1.json is never rewritten: it stands for the files that users have kept.
func TestASchema1FileOpensWhole(t *testing.T) {
	kept := read(t, "testdata/schema1.json")
	var report result.Report
	if err := json.Unmarshal(kept, &report); err != nil {
		t.Fatal(err)
	}
	written, err := json.Marshal(report)
	var before, after any
	if err != nil || json.Unmarshal(kept, &before) != nil || json.Unmarshal(written, &after) != nil {
		t.Fatal(err)
	}
	for _, path := range lost("", before, after) {
		t.Errorf("%s was lost or changed", path)
	}
}

// lost has the paths of the values of before that after lacks. Added fields do not count.
func lost(path string, before, after any) (paths []string) {
	switch before := before.(type) {
	case object:
		fields, _ := after.(object)
		for name, value := range before {
			paths = append(paths, lost(path+"."+name, value, fields[name])...)
		}
	case []any:
		items, _ := after.([]any)
		if len(items) != len(before) {
			return []string{path}
		}
		for i := range before {
			paths = append(paths, lost(fmt.Sprintf("%s[%d]", path, i), before[i], items[i])...)
		}
	default:
		if before != after {
			return []string{path}
		}
	}
	return paths
}
