"""CAKR."""

from tfkg.models.mkr import MKR


class CAKR(MKR):
    """MKR with attention on the features that its units cross (a reconstruction)."""

    citation = (
        "Huang et al., Cross attention fusion for knowledge graph optimized recommendation, "
        "Applied Intelligence, doi 10.1007/s10489-021-02930-1"
    )
    departures = (
        "A reconstruction: the authors' equations and settings could not be had. The attention is "
        "our stand-in, and all else is MKR's. Matching their figures would not show that it is "
        "theirs."
    )
    attentive = True
