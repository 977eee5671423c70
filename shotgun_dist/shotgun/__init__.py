"""ShotgunWSD (Butnaru and Ionescu 2019) on plain arrays: search short windows, assemble them, vote."""

from shotgun_dist.shotgun.problem import Kept, Problem, Relatedness, Search
from shotgun_dist.shotgun.vote import choose
from shotgun_dist.shotgun.windows import search_windows

__all__ = ["Kept", "Problem", "Relatedness", "Search", "choose", "search_windows"]
