"""The simulations of the fusion paper (Hofmockel, Masino and others, 2018), with `adaptive` beside them."""
