"""The generative model of logs: tokens, network, training and sampling."""
