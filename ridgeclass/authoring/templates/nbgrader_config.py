c = get_config()  # noqa: F821 - nbgrader supplies it

# Add your own settings here, such as those of the exchange.
