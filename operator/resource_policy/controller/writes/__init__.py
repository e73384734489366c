"""The queue, and one reconciler for each kind of object that is written."""
