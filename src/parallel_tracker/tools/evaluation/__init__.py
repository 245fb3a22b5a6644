"""One-pass evaluation on labelled sequences."""
