# .ci/release builds and tries this. Without --all-targets it drops the lines that end in "# all targets".
version: 2
project_name: tenon

before:
  hooks:
    - rm -rf packaging/generated
    - env CGO_ENABLED=0 SOURCE_DATE_EPOCH={{ .CommitTimestamp }} go run ./internal/cli/manual packaging/generated

builds:
  - main: ./cmd/tenon
    env: [CGO_ENABLED=0]
    flags: [-trimpath] # all targets
    ldflags: ["-s -w -X github.com/tenon/tenon/internal/cli.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets:
      - linux_amd64
      - linux_arm64 # all targets
      - darwin_amd64 # all targets
      - darwin_arm64 # all targets
      - windows_amd64 # all targets

archives:
  - name_template: "tenon_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - docs/*
      - { src: packaging/generated/man/*, dst: man, strip_parent: true }
      - { src: packaging/generated/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb]
    file_name_template: "tenon_{{ .Version }}_{{ .Arch }}"
    homepage: https://github.com/tenon/tenon
    maintainer: Tenon maintainers <maintainers@users.noreply.tenon.example>
    description: |-
      Coding agent that hands back changes proven by tests
      It works a task with a hosted or local model, in a sandbox and within a
      budget, and says which tests it ran itself and what the work cost.
    license: MIT
    section: devel
    priority: optional
    dependencies: [git]
    recommends: [ca-certificates, bubblewrap]
    mtime: "{{ .CommitDate }}"
    contents:
      - { src: LICENSE, dst: /usr/share/doc/tenon/copyright }
      - { src: README.md, dst: /usr/share/doc/tenon/README.md }
      - { src: docs/*.md, dst: /usr/share/doc/tenon/docs/ }
      - { src: docs/guides/*, dst: /usr/share/doc/tenon/docs/guides/ }
      - { src: docs/reference/*, dst: /usr/share/doc/tenon/docs/reference/ }
      - { src: packaging/generated/man/*, dst: /usr/share/man/man1/ }
      - { src: packaging/generated/completions/tenon.bash, dst: /usr/share/bash-completion/completions/tenon }
      - { src: packaging/generated/completions/_tenon, dst: /usr/share/zsh/vendor-completions/_tenon }
      - { src: packaging/generated/completions/tenon.fish, dst: /usr/share/fish/vendor_completions.d/tenon.fish }

checksum:
  name_template: checksums.txt

release:
  github: { owner: tenon, name: tenon }
  prerelease: auto
