"""Progress of long runs. A run's start and end are events; its ticks are live only."""
