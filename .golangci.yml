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
          files: ["**/schema/*.go", "**/schema/payment/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/hookbus/hookbus/schema$]
        the-pipeline-imports-no-adapter:
          files: ["**/bridge/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - golang.org/x/sync
            - github.com/hookbus/hookbus/schema
            - github.com/hookbus/hookbus/bridge/provider$
            - github.com/hookbus/hookbus/bridge/provider/api
            - github.com/hookbus/hookbus/bridge/internal
        only-the-server-and-the-commands-wire:
          files: ["$all", "!$test", "!**/cmd/**", "!**/bridge/{server,dev,test}/**"]
          deny:
            - {pkg: github.com/hookbus/hookbus/bridge/config, desc: take the package's own options instead}
            - {pkg: github.com/hookbus/hookbus/bridge/server, desc: imports point inward}
        product-code-imports-no-test-apparatus:
          files: ["$all", "!$test", "!**/bridge/test/**", "!**/cmd/hookbus-bench/*.go"]
          deny:
            - {pkg: github.com/hookbus/hookbus/bridge/test, desc: it is for tests and benchmarks}
        building-blocks-import-only-each-other:
          files: ["**/bridge/internal/**", "!$test"]
          list-mode: lax
          allow: [github.com/hookbus/hookbus/bridge/internal]
          deny:
            - {pkg: github.com/hookbus/hookbus, desc: a building block knows nothing of the product}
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
