package prose

import "testing"

func TestWording(t *testing.T) {
	for _, c := range [][2]string{
		{Counted(0, "tool"), "0 tools"},
		{Counted(1, "tool"), "1 tool"},
		{Counted(int64(1234567), "call"), "1,234,567 calls"},
		{Count(-123456), "-123,456"},
		{Some([]string{"a", "b", "c"}, 2), "a, b, c"},
		{Some([]string{"a", "b", "c", "d"}, 2), "a, b and 2 more"},
		{OneLine(" a\r\n\tb "), "a b"},
		{Clip("héé", 3), "héé"},
		{Clip("héé", 2), "hé…"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestDistance(t *testing.T) {
	for pair, want := range map[[2]string]int{
		{"", ""}: 0, {"", "url"}: 3, {"comand", "command"}: 1, {"agrs", "args"}: 1, {"kitten", "sitting"}: 3, {"badc", "abcd"}: 2,
	} {
		if there, back := Distance(pair[0], pair[1]), Distance(pair[1], pair[0]); there != want || back != want {
			t.Errorf("%q: got %d and %d, want %d", pair, there, back, want)
		}
	}
}
