"""The instructor's command. It imports ridgelib, which never imports it."""
