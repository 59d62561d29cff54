"""What the lessons import: data, a NumPy network, PyTorch training, paired comparisons and plots.

Import from the submodules. `seeds`, `splits`, `shapes`, `network`, `augment`, `sketch` and `logs` need only NumPy,
so they also run in the browser.
"""
