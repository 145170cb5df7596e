//go:build release

package gateway_test

import "testing"

func TestNothingCrossesInTenThousandCalls(t *testing.T) { twoUsersCallAtOnce(t, 10_000) }
