"""Lanes: a builder and a reviewer taking cards in order, by themselves or driven by Hive."""
