# Run by scripts/release.sh, which sets the variables and gathers .tools/release.
version: 2
project_name: maitre

snapshot:
  version_template: "{{ .Env.RELEASE_VERSION }}"

builds:
  - main: ./cmd/maitre
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=true]
    ldflags: ["-s -w -X github.com/maitre-mcp/maitre/internal/base/version.stamp=v{{ .Version }}"]
    mod_timestamp: "{{ .Env.SOURCE_DATE_EPOCH }}"

archives:
  - name_template: "maitre_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides: [{goos: windows, formats: [zip]}]
    builds_info: &owned {owner: root, group: root}
    files: [{src: .tools/release, dst: ., info: *owned}]

nfpms:
  - formats: [deb]
    file_name_template: "maitre_{{ .Version }}_{{ .Arch }}"
    maintainer: The maitre project
    description: |-
      gateway between AI clients and their MCP servers
      maitre serves any number of MCP servers to a client as one, with the tools,
      names and descriptions that you choose.
    section: utils
    recommends: [ca-certificates]
    contents: [{src: .tools/release, dst: /usr/share/doc/maitre, type: tree}]

checksum:
  name_template: checksums.txt
