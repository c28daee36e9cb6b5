"""A matrix's square in NumPy. Arguments: real INPUT OUTPUT."""

import sys

import numpy as np

_, source, target = sys.argv[1:]
matrix = np.loadtxt(source)
np.savetxt(target, matrix @ matrix)
