"""Results as pages: each is one HTML file that asks nothing of the network."""
