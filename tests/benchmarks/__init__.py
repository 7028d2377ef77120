"""`make bench`. A module bench_NAME.py has `run(scratch)`, which yields `measure.Figure`s."""
