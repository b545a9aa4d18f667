# Tests every push. Run by hand with "publish" ticked, it also puts a run on GitHub Pages.
name: Test and publish

on:
  push:
  pull_request:
  workflow_dispatch:
    inputs:
      publish:
        description: Publish the report and the advisor to GitHub Pages
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make test

  # It does not wait for the tests, which fail once a teacher has saved a change to a notebook.
  publish:
    if: inputs.publish
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make run ARGS="--out runs/site"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: runs/site
      - id: pages
        uses: actions/deploy-pages@v5
