"""Champions and their networks; matches and the standings that they earn; competitions."""

from games.models.champion import Champion, NetworkCopy
from games.models.competition import Competition, Entrant, Entry, FinalResult, RoundRobinPairing
from games.models.match import FinishedMatch, Match, Standing
from games.models.pairing import Pairing

__all__ = [
    "Champion",
    "Competition",
    "Entrant",
    "Entry",
    "FinalResult",
    "FinishedMatch",
    "Match",
    "NetworkCopy",
    "Pairing",
    "RoundRobinPairing",
    "Standing",
]
