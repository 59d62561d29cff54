name: Set up
description: Python and nox
inputs:
  python:
    description: The version of Python
    default: "3.11"
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python }}
        cache: pip
        cache-dependency-path: constraints.txt
    - uses: actions/cache@v5
      with:
        path: ~/.cache/huggingface
        key: models-${{ runner.os }}
    - run: pip install -c constraints.txt nox
      shell: bash
