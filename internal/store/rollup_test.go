package store

import (
	"database/sql"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"
)

func rolledUp(t *testing.T, s *Store, from time.Time) Tallies[Kind] {
	all := Tallies[Kind]{}
	if err := s.Rollups(t.Context(), "", from, func(_ int64, kind *Kind, tally *Tally) { all.Of(*kind).Merge(tally) }); err != nil {
		t.Fatal(err)
	}
	return all
}

func canonical(tallies Tallies[Kind]) Tallies[Kind] {
	for _, tally := range tallies {
		tally.latencies = histogram{listed: tally.latencies.bins()}
	}
	return tallies
}

func TestRollupsLoseNothingAsTheyMergeAndAge(t *testing.T) {
	s, random, now := open(t, ""), rand.New(rand.NewPCG(3, 4)), time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	var calls []Call
	for batch := range 900 {
		if batch%12 == 0 {
			now = now.Add(time.Duration(math.Pow(random.Float64(), 4) * float64(30*time.Hour)))
		}
		for range 3 {
			calls = append(calls, Call{
				Time: now.Add(-time.Duration(random.IntN(90)) * time.Second), Duration: time.Duration(random.Int64N(1e9)),
				Tool: []string{"a", "b\x00é"}[random.IntN(2)], After: "a", AfterFailed: random.IntN(3) == 0, Failed: random.IntN(3) == 0, ResultSize: random.Int64N(1e6),
			})
		}
		if err := s.write(t.Context(), func(tx *sql.Tx) error { return rollUpAt(t.Context(), tx, calls[len(calls)-3:], now) }); err != nil {
			t.Fatal(err)
		}
	}
	for age := time.Minute; age < 1000*time.Hour; age *= 2 {
		from, want := now.Add(-age).Truncate(Grain(now.Add(-age), now)), Tallies[Kind]{}
		for i := range calls {
			if !calls[i].Time.Before(from) {
				want.Of(kindOf(&calls[i])).count(&calls[i])
			}
		}
		if !reflect.DeepEqual(canonical(rolledUp(t, s, from)), canonical(want)) {
			t.Errorf("the rollups since %v differ from the calls", from)
		}
	}
	var crowd, unmerged int
	const shape = `SELECT (SELECT MAX(n) FROM (SELECT COUNT(*) AS n FROM rollups GROUP BY start_at, span) AS buckets),
		(SELECT COUNT(*) FROM rollups WHERE span < 86400 AND start_at < $1)`
	if err := s.reader.QueryRowContext(t.Context(), shape, now.Unix()-9*day).Scan(&crowd, &unmerged); err != nil || crowd > rowsPerBucket || unmerged > 0 {
		t.Errorf("%d rows in a bucket, %d old rows unmerged, %v", crowd, unmerged, err)
	}
}

func TestPercentilesAreWithinTwoPercent(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, n := range []int{1, 2, 10, 5000} {
		var tally Tally
		took := make([]time.Duration, n)
		for i := range took {
			took[i] = time.Duration(math.Exp(14 + 14*random.Float64()))
			tally.count(&Call{Duration: took[i]})
		}
		slices.Sort(took)
		for p := 1; p <= 100; p++ {
			if got, want := tally.Percentile(int64(p)), took[(n*p+99)/100-1]; math.Abs(float64(got)/float64(want)-1) > 0.02 {
				t.Errorf("p%d of %d is %v, want %v", p, n, got, want)
			}
		}
	}
}

func TestRollupsAgeOutWithTheirCalls(t *testing.T) {
	s, now := open(t, ""), time.Now()
	if err := s.AddCalls(t.Context(), []Call{{Tool: "old", Time: now.AddDate(0, 0, -40)}, {Tool: "new", Time: now}}, nil); err != nil {
		t.Fatal(err)
	}
	must(s.PruneCalls(t.Context(), "", now.AddDate(0, 0, -30)))
	if left := rolledUp(t, s, time.Time{}); len(left) != 1 || left[Kind{Tool: "new"}] == nil {
		t.Errorf("left %v", left)
	}
}

func FuzzRollup(f *testing.F) {
	seed := Tallies[Kind]{}
	seed.Of(Kind{Tool: "a"}).count(&Call{Time: time.Unix(9, 0), Duration: time.Second})
	whole := encodeRollup(seed)
	for end := range whole {
		f.Add(whole[:end+1])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		read, visits := Tallies[Kind]{}, 0
		if decodeRollup(data, func(kind *Kind, tally *Tally) { read.Of(*kind).Merge(tally) }) != nil {
			return
		}
		if err := decodeRollup(encodeRollup(read), func(*Kind, *Tally) { visits++ }); err != nil || visits != len(read) {
			t.Errorf("%d of %d tallies came back: %v", visits, len(read), err)
		}
	})
}
