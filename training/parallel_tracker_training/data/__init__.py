"""Training pairs from labelled clips, labelled stills and cut-out objects."""
