# One executable for each file.
