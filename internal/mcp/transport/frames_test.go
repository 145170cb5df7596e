package transport

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

// pieces gives at most size bytes a read.
type pieces struct {
	io.Reader
	size int
}

func (p pieces) Read(buf []byte) (int, error) { return p.Reader.Read(buf[:min(len(buf), p.size)]) }

func TestLinesOfEverySize(t *testing.T) {
	var want []string
	for _, size := range []int{1, chunkSize - 9, chunkSize, 70_000, 3, 20 << 20, 2} {
		want = append(want, strings.Repeat("abcdefg", size/7+1)[:size])
	}
	for _, step := range []int{1000, chunkSize} {
		lines := NewLineReader(pieces{strings.NewReader(byteOrderMark + strings.Join(want, "\r\n \n")), step}, 20<<20)
		for _, line := range want {
			if got, err := lines.Next(); string(got) != line || err != nil {
				t.Fatalf("got %d bytes, %v; want %d", len(got), err, len(line))
			}
		}
		if _, err := lines.Next(); !errors.Is(err, io.EOF) {
			t.Errorf("got %v, want EOF", err)
		}
	}
}

func TestOversizedLineNamesItsCall(t *testing.T) {
	line := `{"method":"m","params":{"id":1,"text":"` + strings.Repeat(`\"id\":2},\\`, 30_000) + `"},"id":"a,}"}`
	for _, limit := range []int{10, 100_000, len(line) - 1} {
		lines := NewLineReader(strings.NewReader(line+"\nnext\n"), int64(limit))
		_, err := lines.Next()
		if big, ok := errors.AsType[*TooLargeError](err); !ok || string(big.Partial.ID) != `"a,}"` || big.Partial.Method != "m" {
			t.Errorf("limit %d: got %v", limit, err)
		}
		if got, _ := lines.Next(); string(got) != "next" {
			t.Errorf("limit %d: then got %.20q", limit, got)
		}
	}
}

// plainEvents is the standard's algorithm without streaming.
func plainEvents(stream string, limit int) (events []string) {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(stream, byteOrderMark)), "\n")
	var name, id string
	var data []string
	for _, line := range lines[:len(lines)-1] {
		field, value, _ := strings.Cut(line, ":")
		switch value = strings.TrimPrefix(value, " "); {
		case line == "":
			if joined := strings.Join(data, "\n"); len(joined) > limit {
				events = append(events, "too large")
			} else if joined != "" {
				events = append(events, name+"|"+id+"|"+joined)
			}
			name, data = "", nil
		case field == "data":
			data = append(data, value)
		case field == "event":
			name = value[:min(len(value), maxField)]
		case field == "id" && !strings.Contains(value[:min(len(value), maxField)], "\x00"):
			id = value[:min(len(value), maxField)]
		}
	}
	return events
}

func FuzzEventReader(f *testing.F) {
	f.Add(byteOrderMark+"data: a\r\ndata\rdata:b\n: note\nid: 1\nevent: e\n\nid:2\ndata:\n\ndata: c\r\rdata: cut", uint16(0), uint32(9))
	f.Add("data: {\"id\":1,\"long\":[1,2,3]}\n\nretry: 5\ndata: x\n\n", uint16(3), uint32(9))
	f.Add(strings.Repeat("data: "+strings.Repeat("xyz", 9000)+"\r\n", 6)+"\n", uint16(9999), uint32(1<<20))
	f.Fuzz(func(t *testing.T, stream string, step uint16, limit uint32) {
		events := newEventReader(pieces{strings.NewReader(stream), int(step) + 1}, int64(limit), cursor{})
		defer events.release()
		var got []string
		for name, data, err := events.read(); !errors.Is(err, io.EOF); name, data, err = events.read() {
			if err != nil {
				got = append(got, "too large")
			} else {
				got = append(got, name+"|"+events.lastID+"|"+string(data))
			}
		}
		if want := plainEvents(stream, int(limit)); !slices.Equal(got, want) {
			t.Fatalf("got %.80q, want %.80q", got, want)
		}
	})
}

func FuzzSkimmer(f *testing.F) {
	f.Add([]byte(`{"result":{"id":[1,"}\""]},"jsonrpc":"2.0","id":3}`))
	f.Add([]byte(`{"jsonrpc":"2.0", "method":"a\\" , "id":"x"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		found := scanEnvelope(data).found
		m, err := wire.Parse(data)
		if err == nil && len(data) < maxEnvelopeMember && (found.Method != m.Method || m.ID.IsSet() && !bytes.Equal(found.ID, m.ID)) {
			t.Fatalf("found id %s and method %q in %s", found.ID, found.Method, data)
		}
	})
}

func TestOutboxHoldsBackAPeerThatDoesNotRead(t *testing.T) {
	r, w := io.Pipe()
	outbox := NewOutbox(WriteLines(w), 1000)
	var want []string
	for i := int64(0); ; i++ {
		m := &wire.Message{ID: wire.Int(i), Method: "m"}
		if errors.Is(outbox.Send(m), ErrOutboxFull) {
			break
		}
		want = append(want, string(m.AppendTo(nil)))
	}
	for _, size := range []int{30_000, 30_000, 30_000, 1 << 20, 1} {
		m := wire.Success(wire.Int(1), wire.String(strings.Repeat("x", size)))
		if err := outbox.Send(m); err != nil {
			t.Fatal(err)
		}
		want = append(want, string(m.AppendTo(nil)))
	}
	lines := NewLineReader(r, 0)
	for _, line := range want {
		if got, _ := lines.Next(); string(got) != line {
			t.Fatalf("got %.60s, want %.60s", got, line)
		}
	}
	outbox.WaitForRoom()
	_ = r.Close()
	_ = outbox.Send(ping)
	if err := outbox.Flush(t.Context()); !errors.Is(err, io.ErrClosedPipe) || !errors.Is(outbox.Send(ping), err) {
		t.Errorf("got %v, want the write error", err)
	}
}

func BenchmarkLineOfOneMiB(b *testing.B) {
	line := strings.Repeat("x", 1<<20) + "\n"
	source := strings.NewReader("")
	lines := NewLineReader(source, 0)
	b.SetBytes(1 << 20)
	for b.Loop() {
		source.Reset(line)
		if _, err := lines.Next(); err != nil {
			b.Fatal(err)
		}
	}
}

func TestLinesAfterAHugeOne(t *testing.T) {
	want := []string{"before", strings.Repeat("0123456789", 900_000), "after"}
	lines := NewLineReader(strings.NewReader(strings.Join(want, "\n")), 0)
	for i, line := range want {
		if got, err := lines.Next(); err != nil || string(got) != line {
			t.Fatalf("line %d: got %d bytes and %v, want %d bytes", i, len(got), err, len(line))
		}
	}
}
