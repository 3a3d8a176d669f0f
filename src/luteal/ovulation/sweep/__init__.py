"""Runs over grids of settings, in stages that each start from the winner before."""
