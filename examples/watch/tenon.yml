# Works the issues that are labelled "tenon", and follows their pull requests for up to an hour. Save it in .github/workflows.
# A job keeps no state. The next one finds the pull requests that are open, and goes on with them under a new budget.
name: tenon
on:
  issues:
    types: [labeled]
  issue_comment:
    types: [created]
  pull_request_review:
    types: [submitted]
permissions: {}
concurrency: tenon
jobs:
  work:
    # This only saves minutes. tenon itself asks GitHub who has write access.
    if: >-
      github.event.label.name == 'tenon' ||
      github.event.issue.pull_request && contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.comment.author_association) ||
      startsWith(github.event.pull_request.head.ref, 'tenon/')
    runs-on: ubuntu-latest
    steps:
      # A pull request that the workflow's own token opens gets no CI, so this is an app's token or a personal one.
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
          token: ${{ secrets.TENON_GITHUB_TOKEN }}
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      # Install the project's toolchain and dependencies here.
      - run: go install github.com/tenon/tenon/cmd/tenon@main
      - name: Allow the sandbox its namespaces
        run: sudo sysctl -qw kernel.apparmor_restrict_unprivileged_userns=0
      - run: git config --global user.name tenon && git config --global user.email "$GITHUB_ACTOR@users.noreply.github.com"
      - run: timeout 1h tenon loop --issues tenon --merge pr-auto --max-cost 20 || test $? = 124
        env:
          GH_TOKEN: ${{ secrets.TENON_GITHUB_TOKEN }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
