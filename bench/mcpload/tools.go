package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	// sampleMarker is in the name of every sample tool, whatever a gateway
	// puts around it.
	sampleMarker = "sample_"
	maxBlobBytes = 256 << 20
	// tenantProperty is for a gateway to hide and fill. Its value ends the result's text.
	tenantProperty = `"tenant":{"type":"string"}`
	// blobLine is repeated to make a blob. Like real text, it needs a JSON
	// escape now and then.
	blobLine = "One line of plain text, repeated until the blob is long enough.\n"
)

const sampleTool = `{"name":"%[1]s%04[2]d",` +
	`"description":"Search collection %[2]d for records that match a query. Results come a page at a time, ` +
	`newest first unless a sort order is given, and can be narrowed by label or by date.",` +
	`"inputSchema":{"type":"object","properties":{` +
	`"query":{"type":"string","description":"Words to look for in the title and body of each record."},` +
	`"limit":{"type":"integer","minimum":1,"maximum":100,"default":20,"description":"Most records to return."},` +
	`"sort":{"type":"string","enum":["newest","oldest","relevance"],"description":"Order of the results."},` +
	`"labels":{"type":"array","items":{"type":"string"},"description":"Keep only records with all these labels."},` +
	`"created":{"type":"object","description":"Keep only records created in this period.","properties":{` +
	`"after":{"type":"string","format":"date-time"},"before":{"type":"string","format":"date-time"}}}},` +
	`"required":["query"],"additionalProperties":false},` +
	`"annotations":{"readOnlyHint":true,"openWorldHint":false}}`

// toolList encodes the result of tools/list.
func toolList(samples int, faults bool) []byte {
	tool := func(name, description, properties string) string {
		return fmt.Sprintf(`{"name":%q,"description":%q,"inputSchema":{"type":"object","properties":{%s}}}`,
			name, description, properties)
	}
	tools := []string{
		tool("echo", "Return the given text.", `"text":{"type":"string"},`+tenantProperty),
		tool("blob", "Return this many bytes of text.", `"bytes":{"type":"integer"},`+tenantProperty),
		tool("sleep", "Reply after this many milliseconds.", `"ms":{"type":"integer"}`),
		tool("crash", "Exit without replying.", ""),
	}
	if faults {
		tools = append(tools,
			tool("noise", "Print a line that is not JSON on stdout, then reply.", ""),
			tool("mirror", "Return the arguments as they arrived.", `"n":{"type":"integer"}`))
	}
	for i := range samples {
		tools = append(tools, fmt.Sprintf(sampleTool, sampleMarker, i+1))
	}
	return []byte(`{"tools":[` + strings.Join(tools, ",") + `]}`)
}

// callTool returns a tool's result and how long to hold it back.
func (u *upstream) callTool(name string, arguments json.RawMessage) (result []byte, wait time.Duration, err error) {
	var in struct {
		Text, Tenant string
		Bytes, MS    int
	}
	if arguments == nil {
		arguments = json.RawMessage("{}")
	}
	if err := json.Unmarshal(arguments, &in); err != nil {
		return nil, 0, fmt.Errorf("bad arguments: %w", err)
	}
	switch {
	case name == "echo":
		return textResult(in.Text + in.Tenant), 0, nil
	case name == "blob":
		if in.Bytes < 0 || in.Bytes > maxBlobBytes {
			return nil, 0, fmt.Errorf("bytes must be between 0 and %d", maxBlobBytes)
		}
		return blobResult(in.Bytes, in.Tenant), 0, nil
	case name == "sleep":
		return textResult("awake"), time.Duration(in.MS) * time.Millisecond, nil
	case name == "crash":
		os.Exit(3)
	case name == "noise" && u.faults:
		fmt.Println("this line is not JSON")
		return textResult("printed"), 0, nil
	case name == "mirror" && u.faults:
		return mirrorResult(arguments), 0, nil
	case strings.HasPrefix(name, sampleMarker):
		return textResult("no records"), 0, nil
	}
	return nil, 0, fmt.Errorf("unknown tool %q", name)
}

func textResult(text string) []byte {
	return slices.Concat([]byte(`{"content":[{"type":"text","text":`), quote(text), []byte(`}]}`))
}

func blobResult(size int, ending string) []byte {
	escapedLine := bytes.Trim(quote(blobLine), `"`)
	return slices.Concat(
		[]byte(`{"content":[{"type":"text","text":"`),
		bytes.Repeat(escapedLine, size/len(blobLine)),
		[]byte(blobLine[:size%len(blobLine)]),
		quote(ending)[1:],
		[]byte(`}]}`))
}

// mirrorResult shows what a gateway changes. The text holds the arguments as
// they reached the server; the big integer and the two fields that no protocol
// version defines show what survives the way back.
func mirrorResult(arguments []byte) []byte {
	return fmt.Appendf(nil, `{"content":[{"type":"text","text":%s,"unknownInContent":true}],`+
		`"structuredContent":{"big":9007199254740993},"unknownInResult":true}`, quote(string(arguments)))
}
