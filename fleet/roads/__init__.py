"""The road network, and placing drives on it."""

from fleet.roads.matching import Matcher, Traversals
from fleet.roads.network import Network
from fleet.roads.reading import read_network
from fleet.roads.survey import Reading, survey

__all__ = ["Matcher", "Network", "Reading", "Traversals", "read_network", "survey"]
