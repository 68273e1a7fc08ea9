from .core.errors import InputError as InputError
