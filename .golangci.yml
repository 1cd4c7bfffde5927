version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errname
    - errorlint
    - exhaustive
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - sloglint
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard: # for each layer, the packages under internal/ that it may import
      rules:
        schema:
          list-mode: lax
          files: ["${base-path}/schema/*.go", "${base-path}/record/*.go", "**/internal/text/**", "**/internal/fieldmeta/**", "!$test"]
          deny: [{pkg: github.com/streamschema/registry/internal, desc: imports point inward}]
          allow:
            - github.com/streamschema/registry/internal/text
            - github.com/streamschema/registry/internal/fieldmeta
            - github.com/streamschema/registry/internal/ordering
        pure:
          list-mode: lax
          files: ["**/internal/compat/**", "**/internal/convert/**", "**/internal/model/**", "**/internal/auth/**", "**/internal/load/**", "**/internal/wire/**", "!$test"]
          deny: [{pkg: github.com/streamschema/registry/internal, desc: imports point inward}]
          allow:
            - github.com/streamschema/registry/internal/text
            - github.com/streamschema/registry/internal/fieldmeta
            - github.com/streamschema/registry/internal/compat
            - github.com/streamschema/registry/internal/convert
        client:
          list-mode: lax
          files: ["${base-path}/client/*.go", "!$test"]
          deny: [{pkg: github.com/streamschema/registry/internal, desc: imports point inward}]
          allow:
            - github.com/streamschema/registry/internal/text
            - github.com/streamschema/registry/internal/wire
        store:
          list-mode: lax
          files: ["**/internal/store/**", "!$test"]
          deny: [{pkg: github.com/streamschema/registry/internal, desc: imports point inward}]
          allow:
            - github.com/streamschema/registry/internal/text
            - github.com/streamschema/registry/internal/compat
            - github.com/streamschema/registry/internal/model
            - github.com/streamschema/registry/internal/pgurl
            - github.com/streamschema/registry/internal/store
        pipeline:
          list-mode: lax
          files: ["**/internal/pipeline/**", "!$test"]
          deny: [{pkg: github.com/streamschema/registry/internal, desc: these are ordinary clients of the registry}]
          allow:
            - github.com/streamschema/registry/internal/text
            - github.com/streamschema/registry/internal/compat
            - github.com/streamschema/registry/internal/convert
            - github.com/streamschema/registry/internal/fieldmeta
            - github.com/streamschema/registry/internal/ordering
            - github.com/streamschema/registry/internal/pgurl
            - github.com/streamschema/registry/internal/wire
            - github.com/streamschema/registry/internal/pipeline
        feed:
          list-mode: lax
          files: ["**/internal/feed/**", "!$test"]
          deny: [{pkg: github.com/streamschema/registry/internal, desc: imports point inward}]
          allow:
            - github.com/streamschema/registry/internal/compat
            - github.com/streamschema/registry/internal/model
            - github.com/streamschema/registry/internal/load
            - github.com/streamschema/registry/internal/store
        registry:
          list-mode: lax
          files: ["**/internal/registry/**", "**/internal/search/**", "!$test"]
          deny: [{pkg: github.com/streamschema/registry/internal, desc: imports point inward}]
          allow:
            - github.com/streamschema/registry/internal/text
            - github.com/streamschema/registry/internal/compat
            - github.com/streamschema/registry/internal/convert
            - github.com/streamschema/registry/internal/model
            - github.com/streamschema/registry/internal/auth
            - github.com/streamschema/registry/internal/load
            - github.com/streamschema/registry/internal/store
            - github.com/streamschema/registry/internal/feed
            - github.com/streamschema/registry/internal/registry
            - github.com/streamschema/registry/internal/search/index
            - github.com/streamschema/registry/internal/fieldmeta
        change:
          list-mode: lax
          files: ["**/internal/registry/change/**", "**/internal/registry/state/**", "!$test"]
          deny: [{pkg: github.com/streamschema/registry/internal/feed, desc: a change is decided from a state that it is given}]
        api:
          list-mode: lax
          files: ["**/internal/api/**", "!$test"]
          deny: [{pkg: github.com/streamschema/registry/internal, desc: imports point inward}]
          allow:
            - github.com/streamschema/registry/internal/text
            - github.com/streamschema/registry/internal/compat
            - github.com/streamschema/registry/internal/convert
            - github.com/streamschema/registry/internal/model
            - github.com/streamschema/registry/internal/auth
            - github.com/streamschema/registry/internal/load
            - github.com/streamschema/registry/internal/wire
            - github.com/streamschema/registry/internal/registry
            - github.com/streamschema/registry/internal/search
            - github.com/streamschema/registry/internal/api
        webhook:
          list-mode: lax
          files: ["**/internal/webhook/**", "!$test"]
          deny: [{pkg: github.com/streamschema/registry/internal, desc: imports point inward}]
          allow:
            - github.com/streamschema/registry/internal/text
            - github.com/streamschema/registry/internal/model
            - github.com/streamschema/registry/internal/wire
            - github.com/streamschema/registry/internal/store
            - github.com/streamschema/registry/internal/feed
            - github.com/streamschema/registry/internal/registry/argument
        sql:
          list-mode: lax
          files: ["!$test", "!**/internal/store/**", "!**/internal/pipeline/pull/postgres/**", "!**/internal/pipeline/topic/source/**", "!**/internal/pgurl/**", "!**/internal/testkit/**"]
          deny:
            - {pkg: database/sql, desc: only store, pull/postgres and topic/source know SQL}
            - {pkg: github.com/jackc/pgx, desc: only store, pull/postgres and topic/source know SQL}
        testkit:
          list-mode: lax
          files: ["!$test", "!**/internal/testkit/**", "!${base-path}/bench/*.go"]
          deny: [{pkg: github.com/streamschema/registry/internal/testkit, desc: it is for tests}]
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
    thelper:
      test:
        begin: false # a function that dbtest.Each runs is a test, not a helper
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofumpt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/streamschema/registry
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
