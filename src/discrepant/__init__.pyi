from .core.errors import InputError as InputError
from .screening.api import screen as screen
from .screening.compare import Comparison as Comparison
from .screening.compare import compare as compare
from .screening.groups import GroupedScreenResult as GroupedScreenResult
from .screening.priors import Published as Published
from .screening.result import ScreenResult as ScreenResult
