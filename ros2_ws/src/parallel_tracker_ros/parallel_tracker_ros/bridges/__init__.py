"""Programs that connect the tracker node to an operator."""
