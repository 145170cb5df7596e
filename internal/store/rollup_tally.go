package store

import "time"

// A Kind is the key by which calls are grouped in a rollup. See Call for the fields.
type Kind struct {
	Client, Profile, Server, Tool, Original, Version string
	// Instead is the other tool whose call had just failed, if these calls followed one.
	Instead string
}

func kindOf(c *Call) Kind {
	kind := Kind{Client: c.Client, Profile: c.Profile, Server: c.Server, Tool: c.Tool, Original: c.Original, Version: c.Version}
	if c.AfterFailed && c.After != c.Tool {
		kind.Instead = c.After
	}
	return kind
}

// A Tally holds the counters and the latency histogram of a group of calls. Merging tallies loses nothing.
type Tally struct {
	Calls, Errors, BadArguments int64
	// Retries followed a failed call of the same tool. Repeats followed one that
	// had succeeded with the same arguments.
	Retries, Repeats            int64
	ResultBytes, MaxResultBytes int64
	First, Last                 int64 // Unix milliseconds
	Slowest                     int64 // microseconds

	latencies histogram
}

func (t *Tally) count(c *Call) {
	at, took := c.Time.UnixMilli(), max(c.Duration.Microseconds(), 0)
	one := Tally{Calls: 1, ResultBytes: c.ResultSize, MaxResultBytes: c.ResultSize, First: at, Last: at, Slowest: took}
	one.latencies.listed = []bin{{binOf(took), 1}}
	if c.Failed {
		one.Errors = 1
	}
	if c.BadArguments {
		one.BadArguments = 1
	}
	if c.AfterFailed && c.After == c.Tool {
		one.Retries = 1
	} else if c.Repeated {
		one.Repeats = 1
	}
	t.Merge(&one)
}

// Merge adds other to t, and keeps no part of it.
func (t *Tally) Merge(other *Tally) {
	if other.Calls == 0 {
		return
	}
	if t.Calls == 0 {
		t.First = other.First
	}
	t.Calls += other.Calls
	t.Errors += other.Errors
	t.BadArguments += other.BadArguments
	t.Retries += other.Retries
	t.Repeats += other.Repeats
	t.ResultBytes += other.ResultBytes
	t.MaxResultBytes = max(t.MaxResultBytes, other.MaxResultBytes)
	t.First, t.Last = min(t.First, other.First), max(t.Last, other.Last)
	t.Slowest = max(t.Slowest, other.Slowest)
	t.latencies.merge(&other.latencies)
}

// Percentile returns, within 2%, the least duration that p percent of the calls kept to.
func (t *Tally) Percentile(p int64) time.Duration {
	rank, micros := (t.Calls*p+99)/100, t.Slowest
	if rank < t.Calls { // the slowest is known exactly
		for _, b := range t.latencies.bins() {
			rank -= int64(b.count)
			if rank <= 0 {
				micros = min(micros, b.micros())
				break
			}
		}
	}
	return time.Duration(micros) * time.Microsecond
}

// Tallies holds a tally for each key that was asked for.
type Tallies[K comparable] map[K]*Tally

// Of returns key's tally, which starts empty.
func (m Tallies[K]) Of(key K) *Tally {
	t := m[key]
	if t == nil {
		t = new(Tally)
		m[key] = t
	}
	return t
}
