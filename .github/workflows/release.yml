# Builds and tries every package. For a tag, it also attaches them to a draft of a release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUST_VERSION: "1.95"

jobs:
  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup default "$RUST_VERSION"
      - run: pip install build
      # This builds a wheel from the sdist, which shows that it is whole.
      - run: python -m build --outdir built
      - run: python -m build --outdir dist compat
      - run: pip install built/*.whl dist/*.whl
      - run: python examples/fashion_mnist.py --data examples/data
      - run: mv built/*.tar.gz dist
      - uses: actions/upload-artifact@v6
        with:
          name: source
          path: dist

  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: "2_28"
          rust-toolchain: ${{ env.RUST_VERSION }}
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.runner }}
          path: dist

  # One abi3 wheel serves every Python, so each is tried on the oldest and on a recent one.
  smoke-test:
    needs: [source, wheel]
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v6
        with:
          pattern: "{source,wheel-${{ matrix.runner }}}"
          merge-multiple: true
          path: dist
      - run: pip install dist/*.whl
      - run: python examples/fashion_mnist.py --data examples/data
      - run: python -c "from mxnet import nd; assert (nd.ones(3) * 2).sum().asscalar() == 6"
      # Each processor has loops of its own, so compare every operator with NumPy.
      - run: pip install "numpy~=2.4.0" pytest scipy
      - run: pytest --quiet tests/test_operators.py -k "test_values or test_jit"

  draft:
    if: github.ref_type == 'tag'
    needs: smoke-test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          merge-multiple: true
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag dist/*
        env:
          GH_TOKEN: ${{ github.token }}
