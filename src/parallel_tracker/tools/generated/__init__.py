"""A generated flight with exact ground truth, for the demo, the export check and the tests."""
