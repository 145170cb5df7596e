package formats

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// A sample's times lie ahead, so that nothing in it expires.
var (
	start = time.Date(2200, 1, 2, 0, 0, 0, 0, time.UTC)
	later = start.AddDate(1, 0, 0)
)

// filled returns a T with a value of its own in every exported field, so that a new field is in the next sample unasked.
func filled[T any]() (v T) {
	new(filler).fill(reflect.ValueOf(&v).Elem(), "text", nil)
	return v
}

type filler struct{ count int }

func (f *filler) fill(v reflect.Value, name string, within []reflect.Type) {
	t := v.Type()
	if slices.Contains(within, t) || !v.CanSet() && t.Kind() != reflect.Struct {
		return
	}
	f.count++
	switch within = append(within, t); {
	case t == reflect.TypeFor[time.Time]():
		if v.CanSet() {
			v.Set(reflect.ValueOf(start.Add(time.Duration(f.count) * time.Second)))
		}
	case t == reflect.TypeFor[time.Duration]():
		v.SetInt(int64(time.Duration(f.count) * time.Millisecond))
	case t == reflect.TypeFor[wire.Value]():
		v.SetBytes(fmt.Appendf(nil, `{%q:%d}`, name, f.count))
	case t.Kind() == reflect.String:
		v.SetString(fmt.Sprintf("%s é%d", name, f.count))
	case t.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(int64(f.count))
	case v.CanUint():
		v.SetUint(1) // these are enumerations
	case v.CanFloat():
		v.SetFloat(float64(f.count) + 0.5)
	default:
		f.fillParts(v, name, within)
	}
}

func (f *filler) fillParts(v reflect.Value, name string, within []reflect.Type) {
	switch t := v.Type(); t.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		f.fill(v.Elem(), name, within)
	case reflect.Slice, reflect.Array:
		if t.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(t, 1, 1))
		}
		for i := range v.Len() {
			f.fill(v.Index(i), name, within)
		}
	case reflect.Map:
		key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		f.fill(key, name, within)
		f.fill(value, name, within)
		v.Set(reflect.MakeMap(t))
		v.SetMapIndex(key, value)
	case reflect.Struct:
		for i := range t.NumField() {
			f.fill(v.Field(i), t.Field(i).Name, within)
		}
	}
}
