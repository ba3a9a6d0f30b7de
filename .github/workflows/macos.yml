name: macos

on:
  push:
    branches: [main]
  pull_request:
    paths: [internal/sandbox/**, internal/sandbox/proc/**, internal/tool/**, .github/workflows/macos.yml]

permissions:
  contents: read

jobs:
  seatbelt:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Install the PostgreSQL that a test starts
        run: |
          brew install postgresql@17
          echo "$(brew --prefix postgresql@17)/bin" >> "$GITHUB_PATH"
      - run: go build ./...
      - run: go test ./internal/sandbox/... ./internal/sandbox/proc/... ./internal/tool/...
