"""The twins of ruby/programs/. Scalars stay on the device, as they do in code written for these libraries.

Each program is one function of the peer and the operands, so that a compiler sees the whole of it.
"""

from programs.images import Images
from programs.learning import Learning
from programs.sequences import Sequences
from programs.signals import Signals
from programs.simulation import Simulation
from programs.statistics import Statistics
from programs.unseen import Unseen

TOPICS = (Images, Learning, Sequences, Signals, Simulation, Statistics, Unseen)
