"""Scripts that make the starter model, from simulated drives only."""
