package eval

import (
	"slices"
	"testing"
)

func TestAListedRequestKeepsItsOwnNumber(t *testing.T) {
	reply := "Here are 4:\n1. 5 apples, please\n 2) \"Find my notes\"\n- 10% of 30\n* -3 plus 4\n2024 was left out\n"
	want := []string{"5 apples, please", "Find my notes", "10% of 30", "-3 plus 4"}
	if got := queriesIn(reply, nil, 5); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
