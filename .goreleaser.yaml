version: 2
project_name: hookbus

builds:
  - main: ./cmd/hookbus
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release={{ .Version }}"]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]

archives:
  - files: [README.md, CHANGELOG.md, topics.yaml]
    format_overrides: [{goos: windows, formats: [zip]}]

checksum: {name_template: checksums.txt}
changelog: {disable: true} # CHANGELOG.md has the upgrade steps.

# The Dockerfile builds from the source, so that a release's image is the one that Compose runs.
dockers:
  - image_templates: ['{{ envOrDefault "IMAGE" "hookbus" }}:{{ .Version }}']
    extra_files: [go.mod, go.sum, topics.go, topics.yaml, bridge, cmd, schema]
    build_flag_templates:
      - --build-arg=VERSION={{ .Version }}
      - --build-arg=GO_IMAGE={{ envOrDefault "GO_IMAGE" "golang:1.27" }}
