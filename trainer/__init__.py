"""The workstation tools: import, label, fit, evaluate and ship."""
