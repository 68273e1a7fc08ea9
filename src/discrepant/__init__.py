"""Find out whether a simulator is structurally wrong, where, and along which inputs."""

import lazy_loader

# The public names are listed in __init__.pyi and load on first use, so that importing is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
