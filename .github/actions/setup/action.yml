name: Set up
description: Python and nox
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version-file: .python-version
        cache: pip
        cache-dependency-path: constraints.txt
    - uses: actions/cache@v5
      with:
        path: ~/.cache/huggingface
        key: models-${{ runner.os }}
    - run: pip install -c constraints.txt nox
      shell: bash
