"""The one representation of every fitted model: its layers, compiled kernels, trainer and file."""

from cerebel.network.channel import Channel
from cerebel.network.compose import chain, ensemble, with_scaling
from cerebel.network.graph import Graph
from cerebel.network.layers import Layer
from cerebel.network.network import Network
from cerebel.network.scaling import Scaling
from cerebel.network.stepper import Stepper

__all__ = ["Channel", "Graph", "Layer", "Network", "Scaling", "Stepper", "chain", "ensemble", "with_scaling"]
