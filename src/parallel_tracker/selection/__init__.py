"""From a click or a rough box to the box of the object that was meant."""
