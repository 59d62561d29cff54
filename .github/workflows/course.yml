name: Course

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  verify:
    name: Verify, with the cache
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/setup
      - uses: actions/cache@v5
        with:
          path: .cache/lessonkit
          key: lessonkit-${{ github.sha }}
          restore-keys: lessonkit-
      - run: nox -s lint types tests neighbours build zensical browser

  engine:
    name: The engine on ${{ matrix.system }}
    if: github.event_name != 'schedule'
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    # These jobs have not been run. Once they pass, take this line out.
    continue-on-error: true
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/setup
      - run: nox -s engine

  build:
    name: Build from a fresh run
    if: github.event_name == 'push' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      pages: read
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/setup
      - id: pages
        uses: actions/configure-pages@v6
      - run: nox -s lint types tests build
        env:
          SITE_URL: ${{ steps.pages.outputs.base_url }}/
          LESSONKIT_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
      - name: Leave the results for pull requests to start from
        uses: actions/cache/save@v5
        with:
          path: .cache/lessonkit
          key: lessonkit-${{ github.sha }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  publish:
    name: Publish to Pages
    needs: build
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5

  reseed:
    name: Check that no claim is luck
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/setup
      - run: nox -s reseed
