version: 2
project_name: registry

builds:
  - main: ./cmd/registry
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w] # the go command records the tag or the commit, which --version prints
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files: [README.md, CHANGELOG.md, SECURITY.md, docs, examples/postgres]

checksum:
  name_template: checksums.txt

nfpms:
  - package_name: streamschema-registry # Debian's docker-registry and others are registries too
    formats: [deb]
    maintainer: Stream schema registry
    description: A schema registry for data streams, which gates every change to a key or to CDC
    section: database
    recommends: [ca-certificates]
    contents:
      - {src: README.md, dst: /usr/share/doc/streamschema-registry/README.md}
      - {src: CHANGELOG.md, dst: /usr/share/doc/streamschema-registry/CHANGELOG.md}
      - {src: docs, dst: /usr/share/doc/streamschema-registry/docs, type: tree}

changelog:
  disable: true # CHANGELOG.md is written for users

release:
  draft: true
