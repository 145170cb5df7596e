package process

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maitre-mcp/maitre/internal/base/prose"
)

// neededNames are the variables that programs need to run, in upper case between spaces.
const neededNames = " HOME USER LOGNAME SHELL TERM TZ LANG LANGUAGE TMPDIR TEMP TMP" +
	" DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS __CF_USER_TEXT_ENCODING" +
	" LD_LIBRARY_PATH DYLD_LIBRARY_PATH DYLD_FALLBACK_LIBRARY_PATH NIX_LD NIX_LD_LIBRARY_PATH LOCALE_ARCHIVE" +
	" HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY NODE_USE_ENV_PROXY" +
	" SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE NODE_EXTRA_CA_CERTS NODE_USE_SYSTEM_CA REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO" +
	" NODE_PATH NODE_OPTIONS PYTHONPATH PYTHONHOME PYTHONUTF8 PYTHONIOENCODING PYTHONUNBUFFERED PYTHONUSERBASE VIRTUAL_ENV" +
	" JAVA_HOME GEM_HOME GEM_PATH DOTNET_ROOT PLAYWRIGHT_BROWSERS_PATH" +
	" GOPATH GOROOT GOBIN GOCACHE GOMODCACHE GOPROXY GOPRIVATE GONOPROXY GOSUMDB GONOSUMDB GOFLAGS GOTOOLCHAIN" +
	" DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG DOCKER_CERT_PATH DOCKER_TLS_VERIFY DOCKER_API_VERSION CONTAINER_HOST" +
	" SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT OS USERNAME USERDOMAIN USERPROFILE HOMEDRIVE HOMEPATH COMPUTERNAME" +
	" APPDATA LOCALAPPDATA ALLUSERSPROFILE PUBLIC PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432" +
	" COMMONPROGRAMFILES COMMONPROGRAMFILES(X86) PSMODULEPATH PROCESSOR_ARCHITECTURE NUMBER_OF_PROCESSORS "

// neededPrefixes start the names of locale settings and package managers' settings.
const neededPrefixes = "LC_ XDG_ NPM_CONFIG_ YARN_ PNPM_ BUN_ DENO_ COREPACK_ NVM_ FNM_ VOLTA_ ASDF_ MISE_" +
	" UV_ PIP_ PIPX_ PYENV_ POETRY_ CONDA_ MAMBA_ CARGO_ RUSTUP_"

// environment builds the variables of spec's program. Of repeated names, exec keeps the last.
func environment(spec Spec, program string) []string {
	var env []string
	for name, value := range systemVariables() {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); spec.InheritEnv || needed(strings.ToUpper(name), program) {
			env = append(env, entry)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
		env = append(env, name+"="+spec.Env[name])
	}
	return append(env, "PATH="+childPath(spec, program))
}

func needed(name, program string) bool {
	if strings.Contains(neededNames, " "+name+" ") {
		return true
	}
	for prefix := range strings.FieldsSeq(neededPrefixes) {
		if strings.HasPrefix(name, prefix) {
			return !looksSecret(name) || isRegistryLogin(name, program)
		}
	}
	return false
}

func looksSecret(name string) bool {
	return prose.ContainsAny(name+"_", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL", "_OTP", "_KEY_", "APIKEY")
}

// isRegistryLogin reports whether program is the package manager that needs
// this secret to fetch a server from a private registry.
func isRegistryLogin(name, program string) bool {
	switch strings.ToLower(strings.TrimSuffix(filepath.Base(program), filepath.Ext(program))) {
	case "npx", "npm", "pnpm", "pnpx", "bunx":
		return strings.HasPrefix(name, "NPM_CONFIG_//")
	case "uv", "uvx":
		return strings.HasPrefix(name, "UV_INDEX_")
	}
	return false
}

// lookup finds a variable as the system would: on Windows, in any letter case.
func lookup(env map[string]string, name string) (string, bool) {
	for key, value := range env {
		if key == name || onWindows && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}
