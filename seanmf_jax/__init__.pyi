import topic_core

from . import lmnn as lmnn
from . import solver as solver
from . import starts as starts
from .authors_files import corpus_from_numbers as corpus_from_numbers
from .authors_files import read_authors_corpus as read_authors_corpus
from .config import TEXT_SETTINGS as TEXT_SETTINGS
from .config import Config as Config
from .estimator import SeaNMF as SeaNMF
from .fitting import fit as fit
from .result import Result as Result
from .result import load as load

InputError = topic_core.InputError
