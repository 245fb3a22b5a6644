"""Small programs that show how to use the node's topics."""
