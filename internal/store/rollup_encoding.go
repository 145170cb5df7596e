package store

import (
	"encoding/binary"
	"errors"
	"math"
)

// A rollup is a list of texts and then its tallies, all in unsigned varints:
//
//	rollup = count, {length, bytes}, {tally}
//	tally  = Kind.fields as places in the texts, Tally.fields, count, {bin's index less the last one's, bin's count}
//
// A change to this form needs a migration.

var errDamagedRollup = errors.New("the totals of past calls are damaged; move the file away, and maitre starts a new one")

func (k *Kind) fields() [7]*string {
	return [...]*string{&k.Client, &k.Profile, &k.Server, &k.Tool, &k.Original, &k.Version, &k.Instead}
}

func (t *Tally) fields() [10]*int64 {
	return [...]*int64{&t.Calls, &t.Errors, &t.BadArguments, &t.Retries, &t.Repeats, &t.ResultBytes, &t.MaxResultBytes, &t.First, &t.Last, &t.Slowest}
}

func appendNumber[N int | int64 | uint32](data []byte, n N) []byte {
	return binary.AppendUvarint(data, uint64(max(n, 0)))
}

func encodeRollup(tallies Tallies[Kind]) []byte {
	var texts, body []byte
	places := map[string]int{}
	for kind, tally := range tallies {
		for _, text := range kind.fields() {
			place, known := places[*text]
			if !known {
				place = len(places)
				places[*text] = place
				texts = append(appendNumber(texts, len(*text)), *text...)
			}
			body = appendNumber(body, place)
		}
		for _, number := range tally.fields() {
			body = appendNumber(body, *number)
		}
		bins, last := tally.latencies.bins(), uint32(0)
		body = appendNumber(body, len(bins))
		for _, b := range bins {
			body, last = appendNumber(appendNumber(body, b.index-last), b.count), b.index
		}
	}
	return append(append(appendNumber(nil, len(places)), texts...), body...)
}

// A numberReader gives zeros once its data has proved damaged.
type numberReader struct {
	data    []byte
	damaged bool
}

func (r *numberReader) next() int64 {
	if data := r.data; len(data) > 0 && data[0] < 0x80 && !r.damaged { // most numbers are one byte
		r.data = data[1:]
		return int64(data[0])
	}
	n, size := binary.Uvarint(r.data)
	if r.damaged || size <= 0 || n >= 1<<63 {
		r.damaged = true
		return 0
	}
	r.data = r.data[size:]
	return int64(n)
}

func (r *numberReader) below(limit int) int {
	n := r.next()
	r.damaged = r.damaged || n >= int64(limit)
	if r.damaged {
		return 0
	}
	return int(n)
}

// decodeRollup uses the same Kind and Tally for each visit.
func decodeRollup(data []byte, visit func(*Kind, *Tally)) error {
	r := numberReader{data: data}
	texts := make([]string, r.below(len(data)))
	for i := range texts {
		length := r.below(len(r.data))
		if length > len(r.data) {
			return errDamagedRollup
		}
		texts[i], r.data = string(r.data[:length]), r.data[length:]
	}
	var kind Kind
	var tally Tally
	names, numbers := kind.fields(), tally.fields()
	for len(r.data) > 0 && len(texts) > 0 && !r.damaged {
		for _, name := range names {
			*name = texts[r.below(len(texts))]
		}
		for _, number := range numbers {
			*number = r.next()
		}
		bins, index := tally.latencies.listed[:0], 0
		for range r.below(binCount + 1) {
			index += r.below(binCount - index)
			bins = append(bins, bin{uint32(index), uint32(r.below(math.MaxInt32))}) //nolint:gosec // below has checked both
		}
		tally.latencies.listed = bins
		if !r.damaged {
			visit(&kind, &tally)
		}
	}
	if r.damaged || len(r.data) > 0 {
		return errDamagedRollup
	}
	return nil
}
