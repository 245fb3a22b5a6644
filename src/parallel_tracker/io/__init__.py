"""Reading recordings and cameras, and writing what the tracker found."""
