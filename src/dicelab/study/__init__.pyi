from .checking import agrees as agrees
from .checking import check as check
from .prose import rate as rate
from .prose import say as say
from .prose import tidy as tidy
from .run import Run as Run
