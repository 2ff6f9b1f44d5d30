from .network import Architecture as Architecture
from .network import transform as transform
from .sentence_encoder import SentenceEncoder as SentenceEncoder
from .sentence_encoder import load_encoder as load_encoder
