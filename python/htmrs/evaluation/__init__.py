"""Evaluation protocols and the data sets that they run on."""
