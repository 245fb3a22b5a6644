"""The trained network: its folder, its crops and the engines that run it. No target lives here."""
