package telemetry

import (
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/mcp/redact"
)

// otlpSetting returns the variable that decides one of the exporter's settings, and its value.
func otlpSetting(setting string) (name, value string) {
	name = "OTEL_EXPORTER_OTLP_TRACES_" + setting
	if variable(name) == "" {
		name = "OTEL_EXPORTER_OTLP_" + setting
	}
	return name, variable(name)
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// wantsTraces reports whether the environment asks for traces that maitre can send.
// It warns of what it cannot follow: the SDK would quietly fall back on its defaults.
func wantsTraces(warn func(string)) bool {
	if strings.EqualFold(variable("OTEL_SDK_DISABLED"), "true") || !wantsOTLP(warn) {
		return false
	}
	switch name, protocol := otlpSetting("PROTOCOL"); strings.ToLower(protocol) {
	case "", "http/protobuf", "http/json":
	default:
		warn(fmt.Sprintf("none are sent, since %s=%q is not supported; set it to http/protobuf, "+
			"and the endpoint to the collector's HTTP port (usually 4318)", name, protocol))
		return false
	}
	if name, endpoint := otlpSetting("ENDPOINT"); endpoint != "" {
		if u, err := url.Parse(endpoint); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			warn(fmt.Sprintf("none are sent, since %s is not a URL; it must start with http:// or https:// and name a host", name))
			return false
		}
	}
	return true
}

func wantsOTLP(warn func(string)) (wanted bool) {
	exporters := variable("OTEL_TRACES_EXPORTER")
	if exporters == "" {
		_, endpoint := otlpSetting("ENDPOINT")
		return endpoint != ""
	}
	for exporter := range strings.SplitSeq(strings.ToLower(exporters), ",") {
		exporter = strings.TrimSpace(exporter)
		switch exporter {
		case "otlp":
			wanted = true
		case "none", "":
		default:
			warn(fmt.Sprintf("the exporter %q is not supported; set OTEL_TRACES_EXPORTER to otlp or none", exporter))
		}
	}
	return wanted
}

// usesDefaultEndpoint reports whether nothing says where the collector is, or that it speaks TLS.
func usesDefaultEndpoint() bool {
	return !slices.ContainsFunc([]string{"ENDPOINT", "INSECURE", "CERTIFICATE", "CLIENT_CERTIFICATE"}, func(setting string) bool {
		_, value := otlpSetting(setting)
		return value != ""
	})
}

// headerRedactor hides the exporter's credentials, which a collector may quote when it refuses them.
func headerRedactor() redact.Redactor {
	var secrets []string
	_, headers := otlpSetting("HEADERS")
	for header := range strings.SplitSeq(headers, ",") {
		_, value, _ := strings.Cut(header, "=")
		if decoded, err := url.PathUnescape(value); err == nil {
			value = decoded
		}
		// The last word, so that a token is found without its "Bearer".
		if words := strings.Fields(value); len(words) > 0 && len(words[len(words)-1]) >= minSecret {
			secrets = append(secrets, words[len(words)-1])
		}
	}
	return redact.New(secrets...)
}

// minSecret keeps a header such as a tenant's number from garbling every message.
const minSecret = 6
