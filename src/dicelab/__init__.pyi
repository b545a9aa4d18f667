from .analysis.audit import exact_tally as exact_tally
from .analysis.audit import improve as improve
from .analysis.audit import mistakes as mistakes
from .analysis.card import make_card as make_card
from .analysis.culling import cull as cull
from .analysis.culling import cull_round as cull_round
from .analysis.culling import settle as settle
from .analysis.distributions import length_distribution as length_distribution
from .analysis.distributions import score_distribution as score_distribution
from .analysis.exact import evaluate as evaluate
from .analysis.exact import solve as solve
from .analysis.learning import learn as learn
from .analysis.match import match as match
from .analysis.sampling import boost as boost
from .analysis.sampling import simulate as simulate
from .analysis.sampling import tally as tally
from .analysis.space import game_space as game_space
from .analysis.strategy import mix as mix
from .analysis.strategy import read_strategy as read_strategy
from .games.game import Game as Game
from .games.orchard import Orchard as Orchard
from .games.shut_the_box import ShutTheBox as ShutTheBox
from .games.walk import LOSS as LOSS
from .games.walk import WIN as WIN
from .games.walk import End as End
from .study.record import record as record

__version__: str
