"""The operator's page: live video in a browser, on which targets are picked."""
