package render

import (
	"strings"
	"testing"
)

func TestTable(t *testing.T) {
	table := Table{Width: 34, Columns: []Column{{Title: "NAME"}, {Title: "N", Right: true}, {Title: "TEXT"}}}
	table.Add("café", "123", "one\n\ttwo \x1b")
	table.Add("b", "4", strings.Repeat("é", 30))
	table.Add("c", "5", "")
	want := "NAME    N  TEXT\n" +
		"café  123  one two \\x1b\n" +
		"b       4  " + strings.Repeat("é", 23) + "…\n" +
		"c       5\n"
	if got := table.Flush(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestWideCharactersTakeTwoCells(t *testing.T) {
	table := Table{Width: 36, Columns: []Column{{Title: "NAME"}, {Title: "N", Right: true}, {Title: "TEXT"}}}
	table.Add("天気予", "三", strings.Repeat("語", 13))
	table.Add("e\u0301", "4", "x")
	want := "NAME     N  TEXT\n" +
		"天気予  三  " + strings.Repeat("語", 11) + "…\n" +
		"e\u0301        4  x\n"
	if got := table.Flush(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got, want := Wrap("* ", "天気 予報 です", 12), "* 天気 予報\n  です\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
