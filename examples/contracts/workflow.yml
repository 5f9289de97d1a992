# As .github/workflows/contracts.yml, this fails a pull request that breaks a contract and marks the
# line. It needs `sandur` on the runner's PATH, and no access to any table.
name: Contracts
on: pull_request
jobs:
  diff:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: sandur contract diff contracts --against "origin/$GITHUB_BASE_REF" --format github
