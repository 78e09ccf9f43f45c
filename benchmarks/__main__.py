"""Time every stage beside its peers, and every whole method through each interface."""

from benchmarks import interfaces, stages

stages.main()
print()
interfaces.main()
