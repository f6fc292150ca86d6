"""The networks, the frame around them and the weights format."""
