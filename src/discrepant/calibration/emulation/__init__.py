"""From runs to an emulator and its record, and the function `emulate`."""
