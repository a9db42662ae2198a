version: "2"

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nilnesserr, revive, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    depguard:
      rules:
        schema-needs-only-the-standard-library:
          files: ["**/schema/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
        the-pipeline-imports-no-adapter:
          files: ["**/bridge/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - golang.org/x/sync
            - github.com/hookbus/hookbus/schema
            - github.com/hookbus/hookbus/bridge/internal
        only-app-and-cmd-wire:
          files: ["$all", "!$test", "!**/cmd/**", "!**/bridge/app/*.go", "!**/bridge/bench/*.go", "!**/bridge/internal/{rig,contract}/*.go"]
          deny:
            - {pkg: github.com/hookbus/hookbus/bridge/config, desc: take the package's own options instead}
            - {pkg: github.com/hookbus/hookbus/bridge/app, desc: imports point inward}
        franz-go-is-only-the-embedded-broker:
          files: ["$all", "!**/bridge/embedded/*.go"]
          deny:
            - {pkg: github.com/twmb/franz-go, desc: use kafka-go}
  exclusions:
    rules:
      # What is closed by defer has only been read, or has had its errors checked.
      - {linters: [errcheck], source: '^\s*defer .*\.Close\(\)'}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/hookbus/hookbus]

issues:
  max-same-issues: 0
  max-issues-per-linter: 0
