"""Starts an example's agents, plays their user and stands in for their model. No agent imports it."""
