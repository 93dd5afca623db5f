"""Programs that Cumo's engine is not tuned on."""

from programs.topic import Topic


class Unseen(Topic):
    """The twins of ruby/programs/unseen.rb."""
