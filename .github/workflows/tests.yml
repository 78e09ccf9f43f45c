name: tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: .ci/run

  tests:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.13", qt: pyside6, threading: workqueue }
          - { os: macos-latest, python: "3.12", qt: pyqt6, threading: default }
          - { os: windows-latest, python: "3.12", qt: pyqt6, threading: default }
    runs-on: ${{ matrix.os }}
    env:
      NUMBA_THREADING_LAYER: ${{ matrix.threading }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: pyvista/setup-headless-display-action@v3
        with:
          qt: true
      - run: python -m pip install --upgrade pip
      - run: python -m pip install . ${{ matrix.qt }} --group test
      - run: python -m pytest
