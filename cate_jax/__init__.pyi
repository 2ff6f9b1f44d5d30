import topic_core

from .config import Config as Config
from .embedding.batches import Stream as Stream
from .embedding.batches import sample_batch as sample_batch
from .embedding.loss import Batch as Batch
from .embedding.loss import Parameters as Parameters
from .embedding.loss import gather_rows as gather_rows
from .embedding.loss import global_loss as global_loss
from .embedding.loss import local_loss as local_loss
from .embedding.loss import loss as loss
from .embedding.loss import topic_loss as topic_loss
from .embedding.space import Space as Space
from .embedding.sphere import project_on_tangent as project_on_tangent
from .embedding.sphere import retract_to_sphere as retract_to_sphere
from .embedding.sphere import scale_by_row_adagrad as scale_by_row_adagrad
from .embedding.sphere import sphere_sgd as sphere_sgd
from .embedding.step import Optimisers as Optimisers
from .embedding.step import State as State
from .embedding.step import init as init
from .embedding.step import init_state as init_state
from .embedding.step import make_optimisers as make_optimisers
from .embedding.step import step as step
from .embedding.step import train_steps as train_steps
from .embedding.streams import make_stream as make_stream
from .estimator import CatE as CatE
from .fitting import embed as embed
from .fitting import fit as fit
from .queries.trees import Tree as Tree
from .result import Result as Result
from .result import load as load
from .selection.rank_product import rank_product as rank_product
from .selection.topics import Topic as Topic

InputError = topic_core.InputError
