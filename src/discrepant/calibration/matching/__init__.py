"""The verb `constrain`: history matching."""
