version: "3"
run: once

env:
  CGO_ENABLED: "0"

vars:
  LIBEXEC: bin/libexec
  LINT_VERSION: v2.15.0
  LINT: "{{.ROOT_DIR}}/.cache/tools/golangci-lint-{{.LINT_VERSION}}/golangci-lint"

tasks:
  build:go:
    desc: Build the Go programs alone, with the dashboard as it was last built
    cmds:
      - go build -trimpath -o bin/ ./cmd/runwall
      - go build -trimpath -o {{.LIBEXEC}}/ ./cmd/runwall-...
