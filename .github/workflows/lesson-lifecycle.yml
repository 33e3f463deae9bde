name: Lesson lifecycle
on:
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:
permissions: {}
concurrency: lesson-lifecycle
jobs:
  propose:
    runs-on: ubuntu-latest
    permissions:
      contents: write # to push its branches
      pull-requests: write
      issues: write # to create its labels
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          submodules: true
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] actionlint does not know the newer spelling
