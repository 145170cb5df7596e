package bridge_test

import (
	"testing"

	"github.com/maitre-mcp/maitre/internal/mcp/bridge"
	"github.com/maitre-mcp/maitre/internal/mcp/wire"
)

const (
	nov24  = wire.Rev20241105
	mar25  = wire.Rev20250326
	jun25  = wire.Rev20250618
	nov25  = wire.Rev20251125
	modern = wire.Latest

	audio = `{"type":"audio","data":"aGk=","mimeType":"audio/wav"}`
	link  = `{"type":"resource_link","uri":"a://b","name":"n","annotations":{"priority":1}}`
	text  = `{"type":"text","text":"hi"}`
	tasks = `"extensions":{"io.modelcontextprotocol/tasks":{}}`
)

type v = wire.Value

func TestTranslations(t *testing.T) {
	call := func(client wire.Revision, result string) v {
		return bridge.Downgrade(client, wire.ToolsCall, v(result))
	}
	heard := func(client wire.Revision, capabilities string, modernServer bool) v {
		return bridge.Peer{Revision: client, Capabilities: v(capabilities)}.CapabilitiesFor(modernServer)
	}
	offers := []bridge.Offer{
		{Capabilities: v(`{"resources":{"subscribe":false},"tasks":{"list":{}}}`)},
		{Capabilities: v(`{"resources":{"subscribe":true},"logging":null}`), Modern: true},
	}
	const union = `{"tools":{"listChanged":true},"resources":{"subscribe":true,"listChanged":true}`
	for name, test := range map[string]struct {
		got  v
		want string
	}{
		"a link stays":          {call(jun25, `{"content":[`+link+`]}`), `{"content":[` + link + `]}`},
		"a link becomes text":   {call(mar25, `{"content":[`+link+`]}`), `{"content":[{"type":"text","text":"n: a://b","annotations":{"priority":1}}]}`},
		"audio stays":           {call(mar25, `{"content":[`+audio+`]}`), `{"content":[` + audio + `]}`},
		"audio becomes a blob":  {call(nov24, `{"content":[`+audio+`]}`).Get("content").Items()[0].Get("resource").Without("uri"), `{"mimeType":"audio/wav","blob":"aGk="}`},
		"structure gains text":  {call(mar25, `{"structuredContent":{"n":1.0}}`).Get("content"), `[{"type":"text","text":"{\"n\":1.0}"}]`},
		"text is not repeated":  {call(mar25, `{"content":[`+text+`],"structuredContent":{}}`).Get("content"), `[` + text + `]`},
		"a prompt's link":       {bridge.Downgrade(mar25, wire.PromptsGet, v(`{"messages":[{"content":{"type":"resource_link","uri":"a://b"}}]}`)), `{"messages":[{"content":{"type":"text","text":"a://b"}}]}`},
		"modern members go":     {bridge.ToLegacy(v(`{"resultType":"complete","ttlMs":1,"cacheScope":"public","x":1,"_meta":{"` + wire.MetaServerInfo + `":{}}}`)), `{"x":1}`},
		"an array is wrapped":   {bridge.ToLegacy(v(`{"structuredContent":[1],"_meta":{}}`)), `{"structuredContent":{"result":[1]},"_meta":{}}`},
		"a read gains hints":    {bridge.ToModern(wire.ResourcesRead, v(`{}`), v(`{}`)).Without("_meta"), `{"resultType":"complete","ttlMs":0,"cacheScope":"private"}`},
		"a read keeps its own":  {bridge.ToModern(wire.ResourcesRead, v(`{"ttlMs":5,"cacheScope":"public"}`), v(`{}`)).Without("_meta"), `{"ttlMs":5,"cacheScope":"public","resultType":"complete"}`},
		"a question has none":   {bridge.ToModern(wire.ResourcesRead, v(`{"resultType":"input_required"}`), v(`{}`)).Without("_meta"), `{"resultType":"input_required"}`},
		"no elicitationId":      {bridge.Question(modern, wire.Elicit, v(`{"mode":"url","elicitationId":"e","task":{}}`)), `{"mode":"url"}`},
		"titled choices":        {bridge.Question(jun25, wire.Elicit, v(`{"mode":"form","requestedSchema":{"properties":{"c":{"oneOf":[{"const":"r","title":"Red"}]}}}}`)), `{"requestedSchema":{"properties":{"c":{"enum":["r"],"enumNames":["Red"]}}}}`},
		"a message per block":   {bridge.Question(jun25, wire.CreateMessage, v(`{"messages":[{"content":[`+text+`,`+audio+`]}]}`)), `{"messages":[{"content":` + text + `},{"content":` + audio + `}]}`},
		"an answer of blocks":   {bridge.Answer(jun25, wire.CreateMessage, v(`{"content":[`+text+`,`+audio+`]}`)), `{"content":{"type":"text","text":"hi[audio]"}}`},
		"tasks within an era":   {heard(nov25, `{"tasks":{}}`, false), `{"tasks":{}}`},
		"no old tasks across":   {heard(nov25, `{"tasks":{},"roots":{}}`, true), `{"roots":{}}`},
		"no new tasks across":   {heard(modern, `{`+tasks+`}`, false).Get("extensions", wire.ExtensionTasks), ``},
		"elicitation too early": {heard(mar25, `{"elicitation":{}}`, false), `{}`},
		"union with tasks":      {bridge.Union(offers, nov25), union + `,"tasks":{"list":{}}}`},
		"union without":         {bridge.Union(offers, modern), union + `}`},
	} {
		if string(test.got) != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, test.got, test.want)
		}
	}
}

func TestCanAnswer(t *testing.T) {
	const multiple = `{"requestedSchema":{"properties":{"c":{"type":"array"}}}}`
	for _, test := range []struct {
		client                       wire.Revision
		capabilities, method, params string
		want                         bool
	}{
		{nov24, `{"roots":{}}`, wire.RootsList, `{}`, true},
		{nov25, `{}`, wire.RootsList, `{}`, false},
		{nov25, `{"sampling":{}}`, wire.CreateMessage, `{"tools":[]}`, false},
		{nov25, `{"sampling":{"tools":{}}}`, wire.CreateMessage, `{"tools":[]}`, true},
		{mar25, `{"elicitation":{}}`, wire.Elicit, `{}`, false},
		{jun25, `{"elicitation":{}}`, wire.Elicit, `{}`, true},
		{jun25, `{"elicitation":{}}`, wire.Elicit, multiple, false},
		{jun25, `{"elicitation":{"form":{},"url":{}}}`, wire.Elicit, multiple, false},
		{nov25, `{"elicitation":{}}`, wire.Elicit, multiple, true},
		{nov25, `{"elicitation":{}}`, wire.Elicit, `{"mode":"url"}`, false},
		{nov25, `{"elicitation":{"url":{}}}`, wire.Elicit, `{"mode":"url"}`, true},
		{nov25, `{"elicitation":{"url":{}}}`, wire.Elicit, `{}`, false},
		{nov25, `{}`, "x/custom", `{}`, true},
		{modern, `{}`, "x/custom", `{}`, false},
	} {
		err := bridge.Peer{Revision: test.client, Capabilities: v(test.capabilities)}.CanAnswer(test.method, v(test.params))
		if (err == nil) != test.want {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestErrorCodes(t *testing.T) {
	for _, test := range []struct {
		client, server wire.Revision
		method         string
		code, want     int
	}{
		{modern, nov25, wire.ResourcesRead, -32002, -32602},
		{nov25, modern, wire.ResourcesRead, -32602, -32002},
		{nov25, modern, wire.ToolsCall, -32602, -32602},
		{nov25, nov25, wire.ResourcesRead, -32602, -32602},
		{nov25, modern, wire.ToolsCall, -32021, -32603},
		{modern, modern, wire.ToolsCall, -32021, -32021},
		{modern, modern, wire.ToolsCall, -32020, -32603},
		{modern, modern, wire.ToolsCall, -32022, -32603},
		{nov25, nov25, wire.ToolsCall, -32042, -32042},
		{jun25, nov25, wire.ToolsCall, -32042, -32603},
		{modern, nov25, wire.ToolsCall, 7, 7},
	} {
		err := bridge.Error(test.client, test.server, test.method, wire.Errorf(test.code, "no"))
		if got := wire.CodeOf(err); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}

func TestWantsLog(t *testing.T) {
	for _, test := range []struct {
		client       wire.Revision
		chosen, sent string
		want         bool
	}{
		{nov25, "", "debug", true},
		{modern, "", "emergency", false},
		{modern, "warning", "warning", true},
		{nov25, "warning", "notice", false},
	} {
		if got := (bridge.Peer{Revision: test.client, LogLevel: test.chosen}).WantsLog(test.sent); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}
