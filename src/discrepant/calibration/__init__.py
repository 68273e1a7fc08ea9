"""The verbs that work on parameters: `design`, `emulate` and `constrain`."""
