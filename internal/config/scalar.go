package config

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/maitre-mcp/maitre/internal/config/tree"
)

func (d *decoder) decodeScalar(v reflect.Value, n *tree.Node, k key, path string) {
	if !n.IsScalar() {
		d.Fail(n.At, path, "expected one value, found %s; if it is meant as text, put it in quotes", n.Kind)
		return
	}
	switch text := d.textOf(n, k, path); {
	case v.Kind() == reflect.String:
		v.SetString(d.normalizeText(text, n, k, path))
	case v.Kind() == reflect.Bool:
		value, ok := n.Bool()
		if !ok {
			d.Fail(n.At, path, "%q is not a switch; write true or false", n.Text)
		}
		v.SetBool(value)
	case v.Kind() == reflect.Float64:
		value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if inRange := value >= float64(k.least) && value <= math.MaxFloat64; err != nil || !inRange {
			d.Fail(n.At, path, "%q is not a number from %d up; write one such as 0.7", n.Text, k.least)
		}
		v.SetFloat(value)
	default:
		v.SetInt(d.amount(strings.TrimSpace(text), v.Type(), n, k, path))
	}
}

func (d *decoder) normalizeText(text string, n *tree.Node, k key, path string) string {
	switch {
	case k.enum != nil && !slices.Contains(k.enum, text):
		fix := didYouMean(text, k.enum, "write one of "+strings.Join(k.enum, ", "))
		d.Fail(n.At, path, "unknown value %q; %s", text, fix)
	case k.form == "path" && text != "":
		return absolute(d.dir, text)
	case k.form == "uri":
		return asURI(d.dir, text)
	}
	return text
}

// amount reads a duration, a size or a count.
func (d *decoder) amount(text string, t reflect.Type, n *tree.Node, k key, path string) int64 {
	parse, want := parseCount, "a whole number; write digits only"
	least := "at least " + strconv.FormatInt(k.least, 10)
	switch {
	case isDuration(t):
		parse, want, least = parseDuration, "a duration; give a unit, as in 500ms, 30s, 10m or 1h", "above zero"
	case k.form == "size":
		parse, want = parseSize, "a size; write bytes, or a unit as in 512KiB or 64MiB"
	}
	value, ok := parse(text)
	if !ok {
		d.Fail(n.At, path, "%q is not %s", n.Text, want)
	} else if value < k.least {
		d.Fail(n.At, path, "%s is too small; make it %s, or remove the key for the default", n.Text, least)
	}
	return value
}

func parseCount(text string) (int64, bool) {
	count, err := strconv.ParseInt(strings.TrimSuffix(strings.ReplaceAll(text, "_", ""), ".0"), 10, 0)
	return count, err == nil
}

func parseDuration(text string) (int64, bool) {
	if duration, err := time.ParseDuration(strings.ReplaceAll(text, " ", "")); err == nil {
		return int64(duration), true
	}
	return parseWithUnit(text, map[string]float64{
		"sec": 1e9, "second": 1e9, "seconds": 1e9, "min": 60e9, "minute": 60e9, "minutes": 60e9,
		"hour": 3600e9, "hours": 3600e9, "d": 86400e9, "day": 86400e9, "days": 86400e9,
	})
}

func parseSize(text string) (int64, bool) {
	return parseWithUnit(text, map[string]float64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30,
	})
}

func parseWithUnit(text string, units map[string]float64) (int64, bool) {
	unit := strings.TrimLeft(text, "-0123456789._")
	number, err := strconv.ParseFloat(strings.ReplaceAll(text[:len(text)-len(unit)], "_", ""), 64)
	factor, known := units[strings.ToLower(strings.TrimSpace(unit))]
	if err != nil || !known || number*factor > 1<<62 {
		return 0, false
	}
	return int64(max(number*factor, -1)), true
}
